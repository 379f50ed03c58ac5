import { Ban, FastForward, Pencil, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, useAction } from "../../api";
import { Badge, Button, Card, Dialog, ErrorState, Field, Notice, plural, Textarea, toast } from "../../ui";
import { Arrow, Json } from "./Exchanges";
import { clock, indent, roleOf, titleOf, type Message } from "./text";

const shown = 20;

const about = ({ id }: Message) => ({ params: { path: { id } } });

function Editor({ message, held, onClose }: { message: Message; held: boolean; onClose: () => void }) {
  const [text, setText] = useState(() => indent(message.raw ?? ""));
  const send = useAction(async () => {
    await call(api.POST("/api/v1/traffic/live/held/{id}/modify", { ...about(message), body: { text } }));
    toast.success(`Forwarded your edit of ${message.id}.`);
    onClose();
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" icon={Play} busy={send.busy} disabled={!held && !send.busy}>Forward the edit</Button>
    </>
  );
  return (
    <Dialog wide title={`Edit ${titleOf(message)}`} onClose={onClose} onSubmit={() => send.run()} footer={footer}>
      {!held && !send.busy ? <Notice tone="warning" title="This message is no longer held">It has gone on, or its sender has given up. You can still copy your text.</Notice> : <ErrorState error={send.error} />}
      <Field label="Message" hint="It has to stay JSON-RPC, with the same id. A secret's name, as {{mcpform:secret:db}}, is sent as its value.">
        <Textarea mono rows={16} value={text} onValue={setText} />
      </Field>
    </Dialog>
  );
}

function Item({ message, first, onEdit }: { message: Message; first: boolean; onEdit: (whole: Message) => void }) {
  const act = useAction(async (how: "forward" | "drop" | "edit") => {
    if (how === "edit") return onEdit(message.raw ? message : await call(api.GET("/api/v1/traffic/live/held/{id}", about(message))));
    await call(api.POST(`/api/v1/traffic/live/held/{id}/${how}`, about(message)));
    toast.success(`${how === "drop" ? "Dropped" : "Forwarded"} ${message.id}.`);
  });
  return (
    <li class="traffic-item stack-sm">
      <div class="traffic-head">
        <div class="traffic-side">
          <span class="traffic-line"><Arrow {...message} /><strong class="truncate">{titleOf(message)}</strong><Badge>{roleOf(message)}</Badge></span>
          <span class="small muted truncate">{message.server} · {message.id} · since {clock(message.timestamp)}</span>
        </div>
        <div class="row">
          <Button size="sm" icon={Ban} disabled={act.busy} onClick={() => act.run("drop")}>Drop</Button>
          <Button size="sm" icon={Pencil} onClick={() => act.run("edit")}>Edit</Button>
          <Button size="sm" variant="primary" icon={Play} disabled={act.busy} onClick={() => act.run("forward")}>Forward</Button>
        </div>
      </div>
      {first && message.raw ? <Json text={message.raw} label="The oldest held message" /> : <span class="mono small muted truncate">{message.summary}</span>}
      <ErrorState error={act.error} />
    </li>
  );
}

/** The held messages, the oldest first. An edit outlives its message, so that no text is lost. */
export function Held({ messages }: { messages: Message[] }) {
  const [edited, setEdited] = useState<Message>();
  const all = useAction(() => call(api.POST("/api/v1/traffic/live/forward")));
  return (
    <>
      {messages.length > 0 && (
        <Card
          flush
          class="traffic-held"
          title={<span aria-live="polite">{plural(messages.length, "message")} held</span>}
          description="The client's own timeouts run on meanwhile. Whoever waits for a dropped message gets an error."
          actions={messages.length > 1 && <Button size="sm" icon={FastForward} busy={all.busy} onClick={() => all.run()}>Forward all</Button>}
          footer={messages.length > shown && <span class="small muted">and {messages.length - shown} more after these</span>}
        >
          <ErrorState error={all.error} />
          <ul class="traffic-list" aria-label="Held messages">
            {messages.slice(0, shown).map((message, index) => <Item key={message.id} message={message} first={index === 0} onEdit={setEdited} />)}
          </ul>
        </Card>
      )}
      {edited && <Editor message={edited} held={messages.some(({ id }) => id === edited.id)} onClose={() => setEdited(undefined)} />}
    </>
  );
}
