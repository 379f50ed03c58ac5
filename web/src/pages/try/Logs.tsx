import { ArrowDown, Download, Pause, Play, ScrollText } from "lucide-preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { api, ApiError, call, useEvents, useQuery, type Schemas } from "../../api";
import { Badge, Button, Card, download, Empty, ErrorState, plural, SearchBox, Select, Skeleton, VirtualList } from "../../ui";

type Line = Schemas["LogLine"];
type Runner = Schemas["LogEvent"]["runner"];

/** The page holds so many lines, and then lets the oldest quarter go. */
const most = 200_000;
const ranks = { debug: 0, info: 1, warn: 2, error: 3 };
const levels = [{ value: "0", label: "All levels" }, { value: "1", label: "Info and above" }, { value: "2", label: "Warnings and errors" }, { value: "3", label: "Errors" }];
const spans = [{ value: "0", label: "Any time" }, { value: "5", label: "Last 5 minutes" }, { value: "60", label: "Last hour" }, { value: "1440", label: "Last 24 hours" }];

const silence: Partial<Record<NonNullable<Runner>, string>> = {
  client: "Its clients start this server themselves, and keep its log. Here you see only what it writes while you test it. Set launcher = true to see all of it.",
  remote: "This server runs elsewhere, so its own log is there. Only mcpform's notes on connections to it appear here.",
  none: "This server is switched off, or its entry is not valid.",
};

/** The stored lines of a log, and then each new one. */
function useLog(id: string) {
  const [log, setLog] = useState<{ runner?: Runner; lines: Line[] }>({ lines: [] });
  const [failure, setFailure] = useState<ApiError>();
  const [resting, setResting] = useState(false);
  const state = useEvents<Schemas["LogEvent"] & { error?: unknown }>(
    resting ? null : `/api/v1/servers/${encodeURIComponent(id)}/logs/stream?tail=100000`,
    ({ runner, lines, error }) => {
      setFailure(error ? ApiError.from(error) : undefined);
      if (error) setResting(true);
      else if (runner) setLog({ runner, lines: [] });
      else setLog((log) => ({ ...log, lines: (log.lines.length > most ? log.lines.slice(most / 4) : log.lines).concat(lines) }));
    },
    { names: ["message", "failure"] },
  );
  useEffect(() => {
    if (!resting) return;
    const timer = setTimeout(() => setResting(false), 5000);
    return () => clearTimeout(timer);
  }, [resting]);
  // A stream that is refused does not say why.
  const refusal = useQuery((signal) => call(api.GET("/api/v1/servers/{id}/logs", { params: { path: { id }, query: { limit: 1 } }, signal })), [id], { enabled: !log.runner });
  return { ...log, live: state === "open", error: failure ?? refusal.error };
}

export const Logs = ({ id }: { id: string }) => <Log key={id} id={id} />;

function Log({ id }: { id: string }) {
  const { lines, runner, live, error } = useLog(id);
  const [frozen, setFrozen] = useState<Line[]>();
  const [follow, setFollow] = useState(true);
  const [search, setSearch] = useState("");
  const [level, setLevel] = useState("0");
  const [span, setSpan] = useState("0");
  const all = frozen ?? lines;
  const shown = useMemo(() => {
    const words = search.toLowerCase().split(/\s+/).filter(Boolean);
    const [rank, since] = [Number(level), Date.now() - Number(span) * 60_000];
    if (words.length === 0 && rank === 0 && span === "0") return all;
    return all.filter((line) => ranks[line.level] >= rank && (span === "0" || Date.parse(line.timestamp) >= since) && words.every((word) => line.message.toLowerCase().includes(word)));
  }, [all, search, level, span]);

  const save = () => download(`${id.replace(":", "-")}.log`, shown.map((line) => `${line.timestamp} ${line.source === "mcpform" ? "mcpform:" : "|"} ${line.message}\n`).join(""));

  function body() {
    if (!runner) return !error && <Skeleton />;
    if (all.length === 0) return <Empty icon={ScrollText} title="Nothing has been logged yet">{silence[runner] ?? "Lines appear here as the server writes them. Connect to it in the Test tab, or use it from a client."}</Empty>;
    if (shown.length === 0) return <Empty icon={ScrollText} title="No line matches">Change the search, the level or the time.</Empty>;
    return <VirtualList class="try-log mono" label="Log" items={shown} rowHeight={22} follow={follow} onFollow={setFollow}>{(line) => <Row line={line} />}</VirtualList>;
  }

  return (
    <div class="stack">
      <div class="toolbar">
        <SearchBox label="Search the log" value={search} onValue={setSearch} />
        <Select aria-label="Level" value={level} onValue={setLevel} options={levels} />
        <Select aria-label="Time" value={span} onValue={setSpan} options={spans} />
        <Button icon={frozen ? Play : Pause} onClick={() => setFrozen(frozen ? undefined : lines)}>{frozen ? "Resume" : "Pause"}</Button>
        <Button icon={Download} disabled={shown.length === 0} onClick={save}>Download</Button>
      </div>
      <ErrorState error={error} />
      <Card flush>
        {body()}
        <div class="row try-log-status small">
          <span role="status"><Badge dot tone={frozen ? "warning" : live ? "success" : "neutral"}>{frozen ? "Paused" : live ? "Live" : "Connecting"}</Badge></span>
          <span class="muted grow">
            {shown !== all && `${shown.length.toLocaleString("en")} of `}{plural(all.length, "line")}
            {lines.length > all.length && `, and ${(lines.length - all.length).toLocaleString("en")} new`}
          </span>
          {!follow && shown.length > 0 && <Button size="sm" icon={ArrowDown} onClick={() => setFollow(true)}>Jump to the end</Button>}
        </div>
      </Card>
      {runner && all.length > 0 && silence[runner] && <p class="small muted">{silence[runner]}</p>}
    </div>
  );
}

function Row({ line }: { line: Line }) {
  const date = new Date(line.timestamp);
  return (
    <div class={`try-line try-${line.level}`}>
      <time dateTime={line.timestamp} title={line.timestamp}>{date.toTimeString().slice(0, 8)}</time>
      <span class="try-level">{line.level}</span>
      <span>{line.source === "mcpform" && <span class="try-own">mcpform</span>}{line.message}</span>
    </div>
  );
}
