import { ArrowLeft, ArrowRight, ChevronRight } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { useAction } from "../../api";
import { Badge, Button, capitalize, Code, ErrorState, formatBytes, type Tone } from "../../ui";
import { clock, indent, isResponse, roleOf, titleOf, took, type Exchange, type Message } from "./text";

/** Gets a message whose text was too large to come with its list. */
type LoadWhole = (m: Message) => Promise<Message>;

const stateTones: Record<string, Tone> = { held: "warning", modified: "info", dropped: "danger", withdrawn: "neutral", gone: "neutral" };

function State({ state }: Message) {
  return state === "passed" ? null : <Badge tone={stateTones[state]}>{capitalize(state)}</Badge>;
}

export function Arrow({ direction }: Pick<Message, "direction">) {
  const [Icon, label] = direction === "client_to_server" ? [ArrowRight, "To the server"] : [ArrowLeft, "To the client"];
  return <span class="traffic-arrow" role="img" aria-label={label} title={label}><Icon size={14} aria-hidden /></span>;
}

export function Json({ text, label }: { text: string; label: string }) {
  return <Code wrap label={label} value={useMemo(() => indent(text), [text])} />;
}

function Body({ message, load }: { message: Message; load?: LoadWhole }) {
  const [whole, setWhole] = useState<Message>();
  const loading = useAction(async () => setWhole(await load?.(message)));
  const { raw, original } = whole ?? message;
  const role = roleOf(message);
  return (
    <div class="stack-sm">
      <div class="row small">
        <strong>{role}</strong>
        <State {...message} />
        <span class="muted">{message.sequence ? `#${message.sequence}` : message.id} · connection {message.connection} · {formatBytes(message.size)}</span>
      </div>
      {raw ? <Json text={raw} label={role} /> : <p class="muted">It is too large for this list.{!load && " Its recording has all of it."}</p>}
      {original && <><strong class="small">Before the edit</strong><Json text={original} label={`${role} before the edit`} /></>}
      {load && (!raw || (message.state === "modified" && !original)) && <div><Button size="sm" busy={loading.busy} onClick={() => loading.run()}>Show all of it</Button></div>}
      <ErrorState error={loading.error} />
    </div>
  );
}

function Row({ exchange: { message, answers }, open, onToggle, load }: { exchange: Exchange; open: boolean; onToggle: () => void; load?: LoadWhole }) {
  const answer = answers.at(-1);
  return (
    <li>
      <button type="button" class="traffic-row" aria-expanded={open} onClick={onToggle}>
        <ChevronRight class="traffic-chevron" size={14} aria-hidden />
        <span class="traffic-when small muted">
          <span class="mono">{clock(message.timestamp)}</span>
          <span class="truncate">{message.sequence ? `#${message.sequence}` : message.server}</span>
        </span>
        <span class="traffic-side">
          <span class="traffic-line"><Arrow {...message} /><strong class="truncate">{titleOf(message)}</strong><State {...message} /></span>
          <span class="mono small muted truncate">{message.summary}</span>
        </span>
        <span class="traffic-side">
          {answer ? (
            <>
              <span class="traffic-line">
                <Badge tone={answer.kind === "error" ? "danger" : "success"}>{answer.kind === "error" ? "Failed" : "OK"}</Badge>
                <span class="small muted nowrap">{took(answer.elapsed ?? 0)}</span>
                {answers.map((item) => <State key={item.id} {...item} />)}
              </span>
              <span class="mono small muted truncate">{answer.summary}</span>
            </>
          ) : (
            message.kind === "request" && <span class="small muted">No answer{!message.sequence && ["held", "passed", "modified"].includes(message.state) && " yet"}</span>
          )}
        </span>
      </button>
      {open && (
        <div class="traffic-detail">
          <Body message={message} load={load} />
          {!isResponse(message) && <div class="stack">{answers.map((item) => <Body key={item.id} message={item} load={load} />)}</div>}
        </div>
      )}
    </li>
  );
}

interface ExchangesProps {
  rows: Exchange[];
  open: string | undefined;
  onOpen: (id: string | undefined) => void;
  load?: LoadWhole;
}

/** Each request beside its response. A row opens to show both whole. */
export function Exchanges({ rows, open, onOpen, load }: ExchangesProps) {
  return (
    <ul class="traffic-list" aria-label="Messages">
      {rows.map((row) => {
        const { id } = row.message;
        return <Row key={id} exchange={row} open={id === open} onToggle={() => onOpen(id === open ? undefined : id)} load={load} />;
      })}
    </ul>
  );
}
