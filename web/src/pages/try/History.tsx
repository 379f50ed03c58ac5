import { History as Past, RotateCw } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, useQuery } from "../../api";
import { Button, Card, Empty, formatDuration, Loaded, Pagination, Table, Time, type Column } from "../../ui";
import { Outcome, type Run } from "./Result";

interface HistoryProps {
  id: string;
  selected?: number;
  busy: boolean;
  onOpen: (run: Run) => void;
  onRun: (run: Run) => void;
}

export function History({ id, selected, busy, onOpen, onRun }: HistoryProps) {
  const [page, setPage] = useState(1);
  const runs = useQuery((signal) => call(api.GET("/api/v1/servers/{id}/test-history", { params: { path: { id }, query: { page, limit: 10 } }, signal })), [id, page]);
  const columns: Column<Run>[] = [
    { header: "Tool", cell: (run) => <code class="try-tool">{run.toolName}</code> },
    { header: "Input", cell: (run) => <div class="try-input mono muted truncate">{run.inputText.slice(0, 200)}</div> },
    { header: "Outcome", cell: (run) => <Outcome run={run} /> },
    { header: "Took", align: "end", cell: (run) => <span class="nowrap">{formatDuration(run.executionTime)}</span> },
    { header: "When", cell: (run) => <Time value={run.timestamp} /> },
    {
      header: "Actions", hideHeader: true, align: "end",
      cell: (run) => (
        <div class="row try-actions">
          <Button size="sm" variant="ghost" onClick={() => onOpen(run)}>Open</Button>
          <Button size="sm" icon={RotateCw} disabled={busy} onClick={() => onRun(run)}>Run again</Button>
        </div>
      ),
    },
  ];
  const empty = <Empty icon={Past} title="No calls yet">Each call is kept here, with its secrets masked, so that you can run it again.</Empty>;
  return (
    <Card title="History" flush>
      <Loaded query={runs}>
        {(data) => (
          <>
            <Table label="Past calls" columns={columns} rows={data.items} rowKey={(run) => run.id} selected={(run) => run.id === selected} empty={empty} />
            <Pagination {...data} onPage={setPage} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
