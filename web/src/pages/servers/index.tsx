import { HeartPulse, Plus, SearchX } from "lucide-preact";
import { useLocation } from "preact-iso";
import { api, call, useQuery } from "../../api";
import { Button, capitalize, Card, Empty, Loaded, Notice, Page, Pagination, plural, SearchBox, Select, serverPath, Table, toast, type Column } from "../../ui";
import { useCheck } from "./check";
import { clientColumns, Legend } from "./ClientGrid";
import { Overview } from "./Overview";
import { formatTokens, isApplied, PlanButton, Problems, ProviderIcon, scopes, StateBadge, SyncBadge, useClients, type Server } from "./state";
import { Welcome } from "./Welcome";

const limit = 25;

const states = [
  { value: "", label: "Any state", filter: {} },
  { value: "running", label: "Healthy or running", filter: { status: "running" } },
  { value: "error", label: "Failing", filter: { status: "error" } },
  { value: "stopped", label: "Stopped or not checked", filter: { status: "stopped" } },
  { value: "drift", label: "Drifted or pending", filter: { drift: true } },
  { value: "disabled", label: "Disabled", filter: { enabled: false } },
  { value: "unmanaged", label: "Unmanaged", filter: { managed: false } },
];

function Name({ server: { id, name, provider, description, summary } }: { server: Server }) {
  return (
    <div class="servers-name">
      <ProviderIcon provider={provider} />
      <div>
        <a class="truncate" href={serverPath(id)}>{name}</a>
        <span class="muted small truncate" title={summary}>{description || summary}</span>
      </div>
    </div>
  );
}

function Cost({ server: { tokens, health } }: { server: Server }) {
  if (!tokens) return <span class="muted servers-unknown">—</span>;
  return <span class="servers-cost">~{formatTokens(tokens)}{health && <span class="muted small">{plural(health.tools, "tool")}</span>}</span>;
}

export default function Servers() {
  // The view is in the address, so that Back and a reload keep it.
  const { path, query: view, route } = useLocation();
  const { search = "", scope = "", state = "", sort = "name" } = view;
  const page = Math.max(1, Math.floor(Number(view.page)) || 1);
  function show(change: Record<string, string>) {
    const next = new URLSearchParams(Object.entries({ ...view, page: "", ...change }).filter(([, value]) => value)).toString();
    route(next ? `${path}?${next}` : path, true);
  }

  const filter = JSON.stringify({ scope: scope || undefined, ...states.find(({ value }) => value === state)?.filter });
  const query = { page, limit, sort, search, filter };
  const list = useQuery((signal) => call(api.GET("/api/v1/servers", { params: { query }, signal })), [page, sort, search, filter], { interval: 3000 });
  const clients = useClients();
  const check = useCheck();

  function checkShown() {
    const ready = list.data?.items.filter((server) => server.enabled && isApplied(server)) ?? [];
    return ready.length ? check.run(ready) : toast.info("None of these servers is in a client's file yet. Apply the plan first.");
  }

  const columns = (names: string[]): Column<Server>[] => [
    { header: "Server", sort: "name", cell: (server) => <Name server={server} /> },
    { header: "State", sort: "status", cell: (server) => <StateBadge server={server} /> },
    { header: "Scope", sort: "scope", cell: (server) => <span class="muted">{capitalize(server.scope)}</span> },
    ...clientColumns(names, clients.title),
    { header: "Context", sort: "tokens", align: "end", cell: (server) => <Cost server={server} /> },
    { header: "Sync", cell: (server) => <SyncBadge server={server} /> },
  ];

  const actions = !!list.data?.totals.servers && (
    <>
      <Button icon={HeartPulse} busy={check.busy} onClick={checkShown} title="Starts each server on this page for a moment, to learn its health and its tools">Check servers</Button>
      <Button variant="primary" icon={Plus} href="/servers/new">Add server</Button>
    </>
  );
  const noMatch = <Empty icon={SearchX} title="No server matches" action={<Button onClick={() => route(path, true)}>Clear the filters</Button>}>Try other words, or fewer filters.</Empty>;

  return (
    <Page title="Servers" description="Every MCP server, and the clients that have it." actions={actions}>
      <Loaded query={list} rows={8}>
        {({ items, total, totals, problems }) => {
          const broken = problems.some(({ severity }) => severity === "error");
          if (!totals.servers) return <><Problems problems={problems} />{!broken && <Welcome />}</>;
          return (
            <>
              <Problems problems={problems} only="error" />
              <Overview totals={totals} broken={broken} />
              {totals.drift > 0 && (
                <Notice action={<PlanButton />}>
                  <strong>{plural(totals.drift, "server differs", "servers differ")} from the configuration.</strong> Nothing changes until you apply.
                </Notice>
              )}
              {check.progress}
              <Card flush class="servers-list">
                <div class="toolbar">
                  <SearchBox label="Search servers" value={search} onValue={(search) => show({ search })} />
                  <Select aria-label="Scope" value={scope} options={[{ value: "", label: "Any scope" }, ...scopes]} onValue={(scope) => show({ scope })} />
                  <Select aria-label="State" value={state} options={states} onValue={(state) => show({ state })} />
                </div>
                <Table label="Servers" columns={columns(totals.clients)} rows={items} rowKey={({ id }) => id} sort={sort} onSort={(sort) => show({ sort })} empty={noMatch} />
                <Pagination page={page} limit={limit} total={total} onPage={(page) => show({ page: String(page) })} />
                <Legend servers={items} />
              </Card>
              <Problems problems={problems} only="warning" />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
