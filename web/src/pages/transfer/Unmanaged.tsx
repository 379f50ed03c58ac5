import { CircleCheck } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, useAction, useQuery, type Schemas } from "../../api";
import { Badge, Button, Card, Empty, ErrorState, Loaded, Pagination, Table, type Column } from "../../ui";
import { Imported } from "./Imported";

type Entry = Schemas["UnmanagedEntry"];

export function Unmanaged() {
  const [page, setPage] = useState(1);
  const [result, setResult] = useState<Schemas["ImportResult"]>();
  const query = useQuery((signal) => call(api.GET("/api/v1/config/unmanaged", { params: { query: { page } }, signal })), [page]);
  const take = useAction(async (entry?: Entry) => {
    setResult(undefined);
    setResult(await call(api.POST("/api/v1/config/unmanaged/import", { body: entry ? { names: [entry.name], scope: entry.scope } : {} })));
  });
  const columns: Column<Entry>[] = [
    { header: "Server", cell: ({ name }) => <strong>{name}</strong> },
    { header: "Scope", cell: ({ scope }) => <Badge>{scope}</Badge> },
    { header: "Client", cell: ({ client }) => client },
    { header: "File", cell: ({ file }) => <code class="plan-path">{file}</code> },
    { header: "Actions", hideHeader: true, align: "end", cell: (entry) => <Button size="sm" aria-label={`Import ${entry.name}`} disabled={take.busy} onClick={() => take.run(entry)}>Import</Button> },
  ];
  const empty = <Empty icon={CircleCheck} title="No unmanaged servers">Those that are added to a client by hand show up here.</Empty>;
  return (
    <>
      <Card
        flush
        title="Servers that your clients have already"
        description="No configuration manages these. Those of user scope go to your global one."
        actions={<Button disabled={!query.data?.total} busy={take.busy} onClick={() => take.run()}>Import all</Button>}
      >
        <Loaded query={query} rows={2}>
          {(list) => (
            <>
              <Table label="Unmanaged servers" columns={columns} rows={list.items} rowKey={({ name, scope, file }) => `${file} ${scope} ${name}`} empty={empty} />
              <Pagination {...list} onPage={setPage} />
            </>
          )}
        </Loaded>
      </Card>
      <ErrorState error={take.error} />
      <Imported result={result} global={!!result?.servers?.length && result.servers.every(({ scope }) => scope === "user")} />
    </>
  );
}
