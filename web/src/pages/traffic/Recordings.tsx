import { Disc3, Download, SearchX, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, refresh, useQuery, type Schemas } from "../../api";
import { Badge, Button, capitalize, Card, confirm, Empty, formatBytes, Loaded, Pagination, plural, SearchBox, Table, Time, toast, type Column, type Tone } from "../../ui";
import { HowTo } from "./HowTo";

export type Recording = Schemas["TrafficRecording"];

const tones: Record<string, Tone> = { recording: "success", imported: "info", interrupted: "warning", "stopped early": "warning" };

export function RecordingState({ state }: Recording) {
  return <Badge dot={state === "recording"} tone={tones[state]}>{capitalize(state)}</Badge>;
}

export const exportLink = ({ id }: Recording) => ({ href: `/api/v1/traffic/${id}/export`, download: `${id}.json`, icon: Download });

/** Asks, and says whether the recording is gone. */
export async function remove({ id, messages }: Recording) {
  const body = <p>Recording <code>{id}</code> and its {plural(messages, "message")} cannot be brought back.</p>;
  if (!(await confirm({ title: "Delete this recording?", body, action: "Delete", danger: true }))) return false;
  try {
    await call(api.DELETE("/api/v1/traffic/{id}", { params: { path: { id } } }));
    toast.success(`Deleted ${id}.`);
    return true;
  } catch (cause) {
    toast.error(cause);
    return false;
  }
}

const columns: Column<Recording>[] = [
  {
    header: "Recording",
    sort: "id",
    cell: (r) => (
      <div class="traffic-side traffic-name">
        <a href={`/traffic/${r.id}`}>{r.id}</a>
        <span class="small muted truncate">{r.server || r.reachedBy}</span>
      </div>
    ),
  },
  { header: "State", sort: "state", cell: (r) => <RecordingState {...r} /> },
  { header: "Started", sort: "startedAt", cell: (r) => <Time value={r.startedAt} /> },
  { header: "Messages", sort: "messages", align: "end", cell: (r) => r.messages.toLocaleString("en") },
  { header: "Size", sort: "size", align: "end", cell: (r) => <span class="nowrap">{formatBytes(r.size)}</span> },
  {
    header: "Actions",
    hideHeader: true,
    align: "end",
    cell: (r) => (
      <div class="row">
        <Button size="sm" variant="ghost" aria-label={`Download ${r.id}`} {...exportLink(r)} />
        <Button size="sm" variant="ghost" icon={Trash2} aria-label={`Delete ${r.id}`} disabled={r.state === "recording"} onClick={() => remove(r).then(refresh)} />
      </div>
    ),
  },
];

export function Recordings() {
  const [query, setQuery] = useState({ page: 1, search: "", sort: "" });
  const list = useQuery((signal) => call(api.GET("/api/v1/traffic", { params: { query }, signal })), [query], { interval: 5000 });
  const empty = query.search ? <Empty icon={SearchX} title="No recording matches">Search for a part of its id, its server or its command.</Empty> : (
    <>
      <Empty icon={Disc3} title="There are no recordings yet">A recording holds what passed between a client and a server in one run.</Empty>
      <HowTo />
    </>
  );
  return (
    <Card flush title="Recordings" description="Known secrets are replaced by their names. Read an export before you share it." actions={<SearchBox label="Search recordings" value={query.search} onValue={(search) => setQuery({ ...query, search, page: 1 })} />}>
      <Loaded query={list}>
        {({ items, ...paging }) => (
          <>
            <Table label="Recordings" columns={columns} rows={items} rowKey={(r) => r.id} empty={empty} sort={query.sort} onSort={(sort) => setQuery({ ...query, sort, page: 1 })} />
            <Pagination {...paging} onPage={(page) => setQuery({ ...query, page })} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
