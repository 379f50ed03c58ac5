import { Download, FileCode } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, useQuery } from "../../api";
import { Badge, Button, Card, Code, Dialog, download, Empty, Loaded, plural, Table, type Column } from "../../ui";

type File = [name: string, text: string];

const masks = (text: string) => text.split("(sensitive)").length - 1;

export function Export({ global }: { global: boolean }) {
  const query = useQuery((signal) => call(api.GET("/api/v1/config/export", { params: { query: { global } }, signal })));
  const [viewed, view] = useState<File>();
  const files = Object.entries(query.data?.files ?? {});
  const columns: Column<File>[] = [
    { header: "File", cell: ([name]) => <code>{name}</code> },
    { header: "Length", cell: ([, text]) => plural(text.trimEnd().split("\n").length, "line") },
    { header: "Secrets", cell: ([, text]) => (masks(text) ? <Badge tone="warning">{plural(masks(text), "value")} masked</Badge> : <span class="muted">None found</span>) },
    {
      header: "Actions", hideHeader: true, align: "end",
      cell: (file) => (
        <div class="row">
          <Button size="sm" aria-label={`View ${file[0]}`} onClick={() => view(file)}>View</Button>
          <Button size="sm" icon={Download} aria-label={`Download ${file[0]}`} onClick={() => download(...file)} />
        </div>
      ),
    },
  ];
  const all = () => download("mcpform-export.json", JSON.stringify({ files: query.data?.files }, null, 2) + "\n");
  return (
    <Card
      flush
      title="Export"
      description="The files, with a mask for whatever looks like a secret. Look them over before you share them."
      actions={<Button icon={Download} disabled={files.length === 0 || !!query.error} onClick={all}>Download all</Button>}
    >
      <Loaded query={query} rows={2}>
        {() => <Table label="Files" columns={columns} rows={files} rowKey={([name]) => name} empty={<Empty icon={FileCode} title="Nothing to export">Add or import a server first.</Empty>} />}
      </Loaded>
      {viewed && <Dialog wide title={viewed[0]} onClose={() => view(undefined)}><Code label={viewed[0]} value={viewed[1]} /></Dialog>}
    </Card>
  );
}
