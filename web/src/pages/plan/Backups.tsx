import { History, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, useJob, useQuery, type Schemas } from "../../api";
import { Button, capitalize, Card, Checkbox, Dialog, Empty, ErrorState, Loaded, Notice, Pagination, Skeleton, Table, Time, type Column } from "../../ui";
import { Changes } from "./Changes";
import { Outcome } from "./Outcome";
import { Remarks, SkipButtons } from "./Remarks";

type Backup = Schemas["Backup"];

/** Shows what a restore would change. It loads only on request, so that what is approved is what was read. */
function Preview({ backup: { id, configuration }, onRestore, onClose }: { backup: Backup; onRestore: (body: Schemas["RestoreRequest"]) => void; onClose: () => void }) {
  const [wholeFile, setWholeFile] = useState(false);
  const [skipProvider, setSkipped] = useState<string[]>([]);
  const choice = { wholeFile, skipProvider };
  const { data, error, loading, refetch } = useQuery(
    (signal) => call(api.GET("/api/v1/backups/{id}/plan", { params: { path: { id }, query: choice }, signal })),
    [wholeFile, skipProvider],
    { manual: true },
  );
  const plan = loading || error ? undefined : data;
  const empty = !plan || (!plan.changes.length && !plan.replaced?.length);
  const footer = (
    <>
      <Button onClick={() => onClose()}>Cancel</Button>
      <Button variant="primary" disabled={empty || !!plan.refusal?.length} onClick={() => plan && onRestore({ ...choice, digest: plan.digest })}>Restore</Button>
    </>
  );
  return (
    <Dialog wide title={`Restore backup ${id}`} onClose={onClose} footer={footer}>
      <p class="muted">This puts back the clients' entries of <code>{configuration}</code>, after a new backup. The HCL stays as it is.</p>
      {loading && <Skeleton rows={3} />}
      <ErrorState error={error} retry={refetch} />
      <SkipButtons error={error} onSkip={(provider) => setSkipped([...skipProvider, provider])} />
      {plan && <Remarks plan={plan} />}
      {plan && (empty ? <Notice>Everything is as this backup has it, so there is nothing to restore.</Notice> : <Changes changes={plan.changes} />)}
      <Checkbox label="Put back whole files" hint="For a damaged file. All else that has changed in it since is undone too." checked={wholeFile} onValue={setWholeFile} />
    </Dialog>
  );
}

const few = (names: string[]) => names.slice(0, 4).join(", ") + (names.length > 4 ? ` and ${names.length - 4} more` : "");

export function Backups() {
  const [page, setPage] = useState(1);
  const [chosen, choose] = useState<Backup>();
  const query = useQuery((signal) => call(api.GET("/api/v1/backups", { params: { query: { page, limit: 10 } }, signal })), [page]);
  const runner = useJob();

  async function restore(backup: Backup, body: Schemas["RestoreRequest"]) {
    choose(undefined);
    await runner.start(() => call(api.POST("/api/v1/backups/{id}/restore", { params: { path: { id: backup.id } }, body })));
  }
  const columns: Column<Backup>[] = [
    { header: "Backup", cell: ({ id }) => <code class="nowrap">{id}</code> },
    { header: "Made", cell: ({ createdAt }) => <Time value={createdAt} /> },
    { header: "Reason", cell: ({ reason }) => capitalize(reason) },
    { header: "Servers", cell: ({ servers }) => few(servers) },
    { header: "Folder", cell: ({ configuration }) => <span class="muted plan-path">{configuration}</span> },
    {
      header: "Actions", hideHeader: true, align: "end",
      cell: (backup) => <Button size="sm" icon={Undo2} aria-label={`Restore ${backup.id}`} disabled={runner.busy} onClick={() => choose(backup)}>Restore</Button>,
    },
  ];
  return (
    <>
      <Outcome runner={runner} label="Restoring" done="Restored" />
      <Card flush title="Backups" description="The clients' entries as they were before each change, of all your configurations.">
        <Loaded query={query} rows={2}>
          {(list) => (
            <>
              <Table label="Backups" columns={columns} rows={list.items} rowKey={({ id }) => id} empty={<Empty icon={History} title="No backups yet">Each apply makes one.</Empty>} />
              <Pagination {...list} onPage={setPage} />
            </>
          )}
        </Loaded>
      </Card>
      {chosen && <Preview backup={chosen} onRestore={(body) => restore(chosen, body)} onClose={() => choose(undefined)} />}
    </>
  );
}
