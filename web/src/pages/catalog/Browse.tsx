import { Plus, RefreshCw, SearchX, Store } from "lucide-preact";
import { useLocation } from "preact-iso";
import { api, call, useAction, useQuery, type Schemas } from "../../api";
import { Badge, Button, capitalize, Empty, ErrorState, Loaded, Notice, Page, Pagination, SearchBox, Select, Spinner } from "../../ui";

type Item = Schemas["CatalogItem"];

export const titleOf = ({ title, id }: Item) => title || id.slice(id.lastIndexOf("/") + 1) || id;

export function Warnings({ items }: { items: Schemas["Diagnostic"][] }) {
  return <>{items.map(({ summary, detail }) => <Notice key={summary} tone="warning" title={capitalize(summary)}>{detail}</Notice>)}</>;
}

/** With several catalogs, the link says which, since two may have one id. */
function Tile({ item, several }: { item: Item; several: boolean }) {
  const title = titleOf(item);
  return (
    <li class="card catalog-card">
      <div class="catalog-head">
        <span class="catalog-mark" aria-hidden>{/[\p{L}\d]/u.exec(title)?.[0].toUpperCase()}</span>
        <div class="grow">
          <h2 class="truncate"><a href={`/catalog/${encodeURIComponent(item.id)}?${new URLSearchParams({ from: item.catalog })}`}>{title}</a></h2>
          <div class="mono muted truncate">{item.id}</div>
        </div>
      </div>
      <p class="muted catalog-about">{item.description}</p>
      <div class="catalog-foot small muted">
        <span class="truncate">{item.version}</span>
        {item.status && <Badge tone="warning">{capitalize(item.status)}</Badge>}
        <span class="grow truncate">{several && item.catalog}</span>
      </div>
    </li>
  );
}

export function Browse() {
  // The view is in the address, so that Back returns to it.
  const location = useLocation();
  const { search = "", from = "" } = location.query;
  const page = Math.max(1, parseInt(location.query.page ?? "") || 1);
  function show(part: Record<string, string>) {
    const kept = Object.entries({ search, from, ...part }).filter(([, value]) => value);
    location.route(`/catalog?${new URLSearchParams(kept)}`, !part.page);
  }
  const filter = from ? JSON.stringify({ catalog: from }) : undefined;
  const found = useQuery((signal) => call(api.GET("/api/v1/catalog", { params: { query: { search, filter, page, limit: 24 } }, signal })), [search, from, page]);
  const renew = useAction(() => call(api.GET("/api/v1/catalog", { params: { query: { refresh: true, limit: 1 } } })));
  const catalogs = [...new Set([...(found.data?.catalogs ?? []), from])].filter(Boolean);
  const several = catalogs.length > 1 || !!from;
  const byHand = <Button href="/servers/new" icon={Plus}>Add a server by hand</Button>;

  return (
    <Page title="Catalog" description="Find a server, see what it would run, and add it to your configuration." actions={<Button icon={RefreshCw} busy={renew.busy} onClick={() => renew.run()}>Refresh</Button>}>
      <div class="toolbar">
        <SearchBox label="Search the catalog" value={search} onValue={(search) => show({ search })} />
        {several && <Select aria-label="Catalog" value={from} onValue={(from) => show({ from })} options={[{ value: "", label: "All catalogs" }, ...catalogs]} />}
        {found.loading && <Spinner label="Searching" />}
      </div>
      {renew.busy && <Notice>Fetching the whole catalog. A large one takes a while, and then works offline.</Notice>}
      {!found.error && <ErrorState error={renew.error} />}
      <Loaded query={found} rows={6}>
        {(list) => (
          <>
            <Warnings items={list.diagnostics} />
            {list.total > 0 ? (
              <ul class="grid catalog-list" aria-label="Entries" aria-busy={found.loading}>
                {list.items.map((item) => <Tile key={`${item.catalog} ${item.id}`} item={item} several={several} />)}
              </ul>
            ) : search ? (
              <Empty icon={SearchX} title="No server matches" action={byHand}>Try fewer or other words.</Empty>
            ) : (
              <Empty icon={Store} title="The catalog is empty" action={byHand}>Start mcpform ui with another in <code>MCPFORM_CATALOG</code>.</Empty>
            )}
            <div class="catalog-pages"><Pagination page={list.page} limit={list.limit} total={list.total} onPage={(page) => show({ page: String(page) })} /></div>
          </>
        )}
      </Loaded>
      {found.error && !found.data && <div class="row">{byHand}</div>}
    </Page>
  );
}
