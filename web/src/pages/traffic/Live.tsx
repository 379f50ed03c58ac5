import { Eraser, Pause, Play, Radio, SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { Badge, Button, Card, Empty, Notice, plural, SearchBox, Skeleton } from "../../ui";
import { Exchanges } from "./Exchanges";
import { maxRows, type useFeed } from "./feed";
import { Held } from "./Held";
import { HowTo } from "./HowTo";
import { Proxies } from "./Proxies";
import { listed, type Exchange } from "./text";

const step = 50;

/** The newest rows that have all the words, and none of those that begin with !. */
function newest(rows: Exchange[], filter: string, most: number) {
  const words = listed(filter.toLowerCase(), /\s/).filter((word) => word !== "!");
  const found: Exchange[] = [];
  for (const row of [...rows].reverse()) {
    const text = words.length ? [row.message, ...row.answers].flatMap((m) => [m.id, m.server, m.direction, m.state, m.kind, m.method, m.tool, m.raw ?? m.summary]).join(" ").toLowerCase() : "";
    if (words.every((word) => (word.startsWith("!") ? !text.includes(word.slice(1)) : text.includes(word))) && found.push(row) >= most) break;
  }
  return found;
}

export function Live({ feed, stream, redraw }: ReturnType<typeof useFeed>) {
  const [filter, setFilter] = useState("");
  const [most, setMost] = useState(step);
  const [open, setOpen] = useState<string>();
  // The rows as they were at a pause. They still get their answers. A row that is open pauses the list, so that it stays in its place.
  const [paused, setPaused] = useState<{ rows: Exchange[]; byUser: boolean }>();
  if (!feed.proxies) return <Skeleton />;

  function onOpen(id: string | undefined) {
    setOpen(id);
    if (!paused?.byUser) setPaused(id ? (paused ?? { rows: [...feed.rows], byUser: false }) : undefined);
  }
  function resume() {
    setOpen(undefined);
    setPaused(undefined);
  }
  function clear() {
    feed.clear();
    resume();
    redraw();
  }
  const proxies = [...feed.proxies.values()].sort((a, b) => a.server.localeCompare(b.server) || a.id.localeCompare(b.id));
  const rows = newest(paused?.rows ?? feed.rows, filter, most + 1);
  const actions = (
    <>
      <SearchBox label="Filter by words" value={filter} onValue={setFilter} />
      <Button icon={paused ? Play : Pause} onClick={paused ? resume : () => setPaused({ rows: [...feed.rows], byUser: true })}>{paused ? "Resume" : "Pause"}</Button>
      <Button icon={Eraser} aria-label="Clear the list" onClick={clear} />
    </>
  );
  const state = stream !== "open" ? <Badge dot tone="warning">Reconnecting</Badge> : paused && <Badge>Paused</Badge>;
  return (
    <>
      {proxies.length > 0 ? <Proxies proxies={proxies} /> : (
        <Card flush>
          <Empty icon={Radio} title="No proxy is running">One shows here as soon as it starts, with the messages that pass through it.</Empty>
          {feed.rows.length === 0 && <HowTo />}
        </Card>
      )}
      <Held messages={[...feed.held.values()]} />
      {proxies.length + feed.rows.length > 0 && (
        <Card
          flush
          title={<>Messages {state}</>}
          description={`The newest first. The last ${maxRows.toLocaleString("en")} are kept.`}
          actions={actions}
          footer={rows.length > most && <Button size="sm" onClick={() => setMost(most + 2 * step)}>Show older</Button>}
        >
          {feed.missed > 0 && <Notice tone="warning">{plural(feed.missed, "message")} came too fast for this list. A recording misses none.</Notice>}
          {rows.length > 0 ? <Exchanges rows={rows.slice(0, most)} open={open} onOpen={onOpen} /> : filter ? (
            <Empty icon={SearchX} title="No message matches">A message has to have every word. !word leaves out those that have it.</Empty>
          ) : (
            <Empty title="Waiting for messages">Use the server from its client, and they show here.</Empty>
          )}
        </Card>
      )}
    </>
  );
}
