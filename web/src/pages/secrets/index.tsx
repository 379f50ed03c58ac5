import { KeyRound, Plus, SearchX, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, refresh, useQuery } from "../../api";
import { Badge, Button, Card, confirm, Empty, Loaded, Notice, Page, Pagination, plural, SearchBox, Select, Table, Time, toast, type Column } from "../../ui";
import { isStored, SetDialog, types, type Secret } from "./SetDialog";

const sources = { repository: "This repository", global: "Global", missing: "Missing", login: "Login", bw: "Bitwarden", op: "1Password", dotenv: ".env file", file: "File" };

async function remove(secret: Secret) {
  const body = (
    <>
      {secret.usedBy.length > 0 && (
        <Notice tone="warning" title={`Used by ${secret.usedBy.join(", ")}`}>A server that needs it will not start until it is set again.</Notice>
      )}
      {secret.source === "global" && <p>It is global, so servers of other projects may use it too.</p>}
      <p>{secret.link ? "Only the link is deleted, and not what it leads to." : "Its value cannot be had back."}</p>
    </>
  );
  if (!(await confirm({ title: `Delete ${secret.name}?`, body, action: "Delete", danger: true }))) return;
  await call(api.DELETE("/api/v1/secrets/{id}", { params: { path: { id: secret.id } } })).then(() => toast.success(`Deleted ${secret.name}.`), toast.error);
  refresh();
}

function Actions({ secret, onSet }: { secret: Secret; onSet: () => void }) {
  if (secret.source === "missing") return <Button size="sm" variant="primary" aria-label={`Set ${secret.name}`} onClick={onSet}>Set</Button>;
  if (!isStored(secret)) return <span class="muted small">{secret.source === "login" ? "End it with mcpform logout" : "Named in the HCL"}</span>;
  return (
    <div class="row secrets-actions">
      <Button size="sm" aria-label={`Replace ${secret.name}`} onClick={onSet}>Replace</Button>
      <Button size="sm" variant="ghost" icon={Trash2} aria-label={`Delete ${secret.name}`} onClick={() => remove(secret)} />
    </div>
  );
}

export default function Secrets() {
  const [view, setView] = useState({ search: "", source: "", sort: "name", page: 1 });
  const [setting, setSetting] = useState<{ secret?: Secret }>();
  const change = (part: Partial<typeof view>) => setView((view) => ({ ...view, page: 1, ...part }));
  const { source, ...query } = view;
  const filter = source ? JSON.stringify({ source }) : undefined;
  const secrets = useQuery((signal) => call(api.GET("/api/v1/secrets", { params: { query: { ...query, filter, limit: 50 } }, signal })), [view]);
  const missing = useQuery((signal) => call(api.GET("/api/v1/secrets", { params: { query: { filter: '{"source":"missing"}', limit: 1 } }, signal }))).data;
  const session = useQuery((signal) => call(api.GET("/api/v1/auth/session", { signal })), [], { manual: true });

  const columns: Column<Secret>[] = [
    {
      header: "Name",
      sort: "name",
      cell: ({ name, link }) => (
        <>
          <code class="secrets-name">{name}</code>
          {link && <div class="muted small">Linked to <code>{link}</code></div>}
        </>
      ),
    },
    { header: "Type", sort: "type", cell: ({ type }) => type && types[type] },
    { header: "Source", sort: "source", cell: ({ source }) => <Badge dot={source === "missing"} tone={source === "missing" ? "danger" : source === "global" ? "info" : "neutral"}>{sources[source]}</Badge> },
    { header: "Used by", cell: ({ usedBy }) => usedBy.join(", ") || <span class="muted">No server here</span> },
    { header: "Added", sort: "createdAt", cell: ({ createdAt }) => createdAt && <Time value={createdAt} /> },
    { header: "Updated", sort: "updatedAt", cell: ({ updatedAt }) => updatedAt && <Time value={updatedAt} /> },
    { header: "Actions", hideHeader: true, align: "end", cell: (secret) => <Actions secret={secret} onSet={() => setSetting({ secret })} /> },
  ];
  const empty = view.search || source ? (
    <Empty icon={SearchX} title="No secret matches" action={<Button onClick={() => change({ search: "", source: "" })}>Show all</Button>} />
  ) : (
    <Empty icon={KeyRound} title="No secrets yet" action={<Button icon={Plus} onClick={() => setSetting({})}>Add your first secret</Button>}>
      Store a token here, or link to Bitwarden, and write <code>secret("NAME")</code> in a server. It then stays out of your HCL and your clients' files.
    </Empty>
  );
  const first = missing?.items[0];
  return (
    <Page title="Secrets" description="Values go in and never come out. A server gets its own as it starts." actions={<Button variant="primary" icon={Plus} onClick={() => setSetting({})}>Add secret</Button>}>
      {first && (
        <Notice tone="warning" title={`${plural(missing.total, "secret is", "secrets are")} missing`} action={<Button size="sm" onClick={() => setSetting({ secret: first })}>{missing.total > 1 ? "Set the first" : "Set it"}</Button>}>
          A server does not start without its secrets, unless the HCL gives a default.
        </Notice>
      )}
      <div class="toolbar">
        <SearchBox label="Search secrets" value={view.search} onValue={(search) => change({ search })} />
        <Select aria-label="Source" value={source} onValue={(source) => change({ source })} options={[{ value: "", label: "All sources" }, ...Object.entries(sources).map(([value, label]) => ({ value, label }))]} />
      </div>
      <Card flush>
        <Loaded query={secrets}>
          {(list) => (
            <>
              <Table label="Secrets" columns={columns} rows={list.items} rowKey={(secret) => secret.id} empty={empty} sort={view.sort} onSort={(sort) => change({ sort })} />
              <Pagination page={list.page} limit={list.limit} total={list.total} onPage={(page) => change({ page })} />
            </>
          )}
        </Loaded>
      </Card>
      {setting && <SetDialog secret={setting.secret} global={session.data?.global ?? false} onClose={() => setSetting(undefined)} />}
    </Page>
  );
}
