import { ChevronLeft, ChevronRight, ChevronsLeft, SearchX, Trash2 } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { api, call, useQuery } from "../../api";
import { Button, Card, Empty, formatBytes, Loaded, Notice, Page, plural, SearchBox, Select, Spinner, Tabs } from "../../ui";
import { Exchanges } from "./Exchanges";
import { exportLink, RecordingState, remove } from "./Recordings";
import { Replay } from "./Replay";
import { directions, type Direction, type Message } from "./text";

const tabs = [{ id: "messages", label: "Messages" }, { id: "replay", label: "Replay" }] as const;
const unfiltered = { method: "", tool: "", direction: "" };

export function Recording({ id }: { id: string }) {
  const { route } = useLocation();
  const [tab, setTab] = useState<"messages" | "replay">("messages");
  const [filter, setFilter] = useState(unfiltered);
  // Where this page begins, and those that led to it.
  const [starts, setStarts] = useState([0]);
  const [jump, setJump] = useState("");
  const [open, setOpen] = useState<string>();
  const [growing, setGrowing] = useState(false);
  const from = starts.at(-1);
  const page = useQuery(
    async (signal) => {
      const query = { ...filter, direction: (filter.direction || undefined) as Direction | undefined, from, limit: 50 };
      const data = await call(api.GET("/api/v1/traffic/{id}", { params: { path: { id }, query }, signal }));
      setGrowing(data.state === "recording");
      return data;
    },
    [id, filter, from],
    { interval: growing && 3000 },
  );
  const load = (m: Message) => call(api.GET("/api/v1/traffic/{id}/messages/{sequence}", { params: { path: { id, sequence: m.sequence ?? 0 } } }));

  function goTo(text: string) {
    const sequence = Number.parseInt(text.replace(/\D/g, "").slice(0, 15));
    setJump(text);
    setStarts(sequence > 1 ? [0, sequence] : [0]);
  }
  function narrow(change: Partial<typeof filter>) {
    setFilter((before) => ({ ...before, ...change }));
    goTo("");
  }
  function show(sequence: number) {
    setFilter(unfiltered);
    goTo(String(sequence));
    setOpen(String(sequence));
    setTab("messages");
  }

  const r = page.data;
  const back = { href: "/traffic?tab=recordings", label: "Recordings" };
  const actions = r && (
    <>
      <Button icon={Trash2} disabled={growing} onClick={async () => (await remove(r)) && route(back.href)}>Delete</Button>
      <Button {...exportLink(r)}>Download</Button>
    </>
  );
  const description = r && (
    <span class="traffic-wrap">
      {[r.server, new Date(r.startedAt).toLocaleString(), plural(r.messages, "message"), formatBytes(r.size)].filter(Boolean).join(" · ")}
      {r.reachedBy && <> · <span class="mono small">{r.reachedBy}</span></>}
    </span>
  );
  return (
    <Page title={r?.id ?? id} back={back} meta={r && <><RecordingState {...r} />{page.loading && <Spinner label="Reading the recording" />}</>} description={description} actions={actions}>
      <Loaded query={page}>
        {(recording) => (
          <>
            {recording.stopped && <Notice tone="warning" title="The recording ends early">{recording.stopped}</Notice>}
            {recording.damage && <Notice tone="danger" title={recording.damage}>The messages before the damage are shown.</Notice>}
            <Tabs label="Recording" tabs={tabs} value={tab} onValue={setTab}>
              {tab === "messages" && (
                <Card flush>
                  <div class="toolbar traffic-filters">
                    <SearchBox label="Method, as tools/*" value={filter.method} onValue={(method) => narrow({ method })} />
                    <SearchBox label="Tool, as read_*" value={filter.tool} onValue={(tool) => narrow({ tool })} />
                    <SearchBox label="From message number" value={jump} onValue={goTo} />
                    <Select aria-label="Direction" options={directions} value={filter.direction} onValue={(direction) => narrow({ direction })} />
                  </div>
                  {recording.exchanges.length > 0 ? <Exchanges rows={recording.exchanges} open={open} onOpen={setOpen} load={load} /> : (
                    <Empty icon={SearchX} title="No messages to show">{recording.messages ? "A method or a tool has to match as a whole. * stands for any text." : "No client has sent anything."}</Empty>
                  )}
                  <nav class="pagination traffic-pages" aria-label="Pages">
                    <span class="muted">{page.loading ? "Reading…" : recording.exchanges[0] && `From #${recording.exchanges[0].message.sequence} of ${recording.messages.toLocaleString("en")}`}</span>
                    <Button size="sm" icon={ChevronsLeft} aria-label="First page" disabled={starts.length < 2} onClick={() => goTo("")} />
                    <Button size="sm" icon={ChevronLeft} aria-label="Previous page" disabled={starts.length < 2} onClick={() => setStarts(starts.slice(0, -1))} />
                    <Button size="sm" icon={ChevronRight} aria-label="Next page" disabled={!recording.next} onClick={() => page.loading || setStarts([...starts, recording.next ?? 0])} />
                  </nav>
                </Card>
              )}
              {/* It stays mounted, so that a look at a message loses neither the job nor its result. */}
              <div class={tab === "replay" ? "stack" : undefined} hidden={tab !== "replay"}><Replay recording={recording} onShow={show} /></div>
            </Tabs>
          </>
        )}
      </Loaded>
    </Page>
  );
}
