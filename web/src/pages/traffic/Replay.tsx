import { Play } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, useAction, useJob, type Schemas } from "../../api";
import { Badge, Button, Card, Checkbox, ErrorState, Facts, Field, Input, JobProgress, Notice, plural, Select, Textarea } from "../../ui";
import { Differences } from "./Differences";
import type { Recording } from "./Recordings";
import { listed } from "./text";

const kinds = [
  { value: "own", label: "The recording's own server" },
  { value: "name", label: "A server by its name" },
  { value: "command", label: "A command" },
  { value: "http", label: "A URL, by streamable HTTP" },
  { value: "sse", label: "A URL, by SSE" },
];

const blank = { kind: "own", name: "", command: "", args: "", url: "", headers: "" };

function serverOf({ kind, name, command, args, url, headers }: typeof blank): Schemas["TrafficReplayRequest"] {
  if (kind === "own") return {};
  if (kind === "name") return { name: name.trim() };
  if (kind === "command") return { command: [command.trim(), ...listed(args)] };
  return { url: url.trim(), transport: kind === "sse" ? "sse" : "http", headers: listed(headers) };
}

function Plan({ plan }: { plan: Schemas["TrafficReplayPlan"] }) {
  const calls = (
    <ul class="traffic-calls" aria-label="Requests">
      {plan.calls.map(({ method, tool, count }) => <li key={`${method} ${tool}`}><span class="muted">{count.toLocaleString("en")}×</span> {method} <strong>{tool}</strong></li>)}
    </ul>
  );
  return (
    <>
      <Facts
        items={[
          ["Server", plan.server],
          ["Reached by", <code key="summary" class="traffic-wrap">{plan.summary}</code>],
          ["In", plan.folder && <code class="traffic-wrap">{plan.folder}</code>],
          ["Requests", calls],
          ["Secrets in them", plan.secrets?.length ? <div class="row">{plan.secrets.map((name) => <Badge key={name} tone="warning">{name}</Badge>)}</div> : "None"],
          ["Lacks its end", plan.incomplete],
        ]}
      />
      <Notice tone="warning">The calls have their effects again.</Notice>
    </>
  );
}

/** Shows what a replay would start and send, and only then runs it. */
export function Replay({ recording, onShow }: { recording: Recording; onShow: (sequence: number) => void }) {
  const imported = recording.state === "imported";
  const [server, setServer] = useState({ ...blank, kind: imported ? "name" : "own" });
  const [ignore, setIgnore] = useState("");
  const [seconds, setSeconds] = useState("60");
  const [secrets, setSecrets] = useState<Record<string, boolean>>({});
  const [planned, setPlanned] = useState<{ plan: Schemas["TrafficReplayPlan"]; choice: string }>();
  const runner = useJob();

  const params = { path: { id: recording.id } };
  const allowSecrets = Object.keys(secrets).filter((name) => secrets[name]);
  const body = { ...serverOf(server), allowSecrets, ignore: listed(ignore), timeout: Math.round(Number(seconds) * 1000) };
  const choice = JSON.stringify([server, allowSecrets]);
  const plan = planned?.choice === choice ? planned.plan : undefined;
  const review = useAction(async () => {
    setPlanned(undefined);
    if (!runner.busy) runner.reset();
    const made = await call(api.POST("/api/v1/traffic/{id}/replay/plan", { params, body }));
    setSecrets({ ...Object.fromEntries(made.withheld?.map((name) => [name, false]) ?? []), ...secrets });
    if (!made.withheld) setPlanned({ plan: made, choice });
  });
  const send = () => runner.start((trust) => call(api.POST("/api/v1/traffic/{id}/replay", { params, body: { ...body, digest: plan?.digest, trust } })));
  const bind = (name: keyof typeof server) => ({ value: server[name], onValue: (value: string) => setServer({ ...server, [name]: value }) });
  function submit(event: Event) {
    event.preventDefault();
    void review.run();
  }
  const report = runner.job?.status === "completed" && (runner.job.result as Schemas["TrafficReplayReport"]);

  return (
    <>
      <div class="traffic-replay">
        <Card title="Send the requests again" description="The answers are compared with those that were recorded.">
          <form class="stack" onSubmit={submit}>
            {imported && <Notice>Somebody else may have written this recording, so it chooses neither the server nor the secrets.</Notice>}
            <Field label="Send them to"><Select options={kinds.slice(imported ? 1 : 0)} {...bind("kind")} /></Field>
            {server.kind === "name" && <Field label="Server's name"><Input required mono {...bind("name")} /></Field>}
            {server.kind === "command" && (
              <>
                <Field label="Command"><Input required mono placeholder="npx" {...bind("command")} /></Field>
                <Field label="Arguments" hint="One on each line."><Textarea mono rows={3} placeholder={"-y\nmy-server@2"} {...bind("args")} /></Field>
              </>
            )}
            {["http", "sse"].includes(server.kind) && (
              <>
                <Field label="URL"><Input required mono placeholder="http://localhost:8080/mcp" {...bind("url")} /></Field>
                <Field label="Headers" hint="Name: value, one on each line. ${NAME} is a variable."><Textarea mono rows={2} {...bind("headers")} /></Field>
              </>
            )}
            <Field label="Paths to ignore" hint="One on each line, as result.content[*].text. A key alone, as timestamp, is ignored at any depth."><Textarea mono rows={3} value={ignore} onValue={setIgnore} /></Field>
            <Field label="Seconds to wait for an answer"><Input required type="number" min={1} max={3600} value={seconds} onValue={setSeconds} /></Field>
            {Object.keys(secrets).length > 0 && (
              <Notice tone="warning" title="Its requests would carry secrets of yours">
                <p>Its author chose that. It can be replayed only if you allow each.</p>
                {Object.entries(secrets).map(([name, allowed]) => <Checkbox key={name} label={`Send ${name}`} checked={allowed} onValue={(value) => setSecrets({ ...secrets, [name]: value })} />)}
              </Notice>
            )}
            <ErrorState error={review.error} />
            <div><Button type="submit" variant={plan ? "default" : "primary"} busy={review.busy}>Review the replay</Button></div>
          </form>
        </Card>
        <Card title="What it will do" footer={plan && <Button variant="primary" icon={Play} busy={runner.busy} onClick={send}>Send {plural(plan.calls.reduce((sum, { count }) => sum + count, 0), "request")}</Button>}>
          {plan ? <Plan plan={plan} /> : <p class="muted">Review the replay to see the server that it starts and the tools that it calls. Nothing is started or sent until you agree.</p>}
        </Card>
      </div>
      <JobProgress runner={runner} label="Replaying" />
      {report && <Differences report={report} ignored={body.ignore} onIgnore={(path) => setIgnore([...body.ignore, path].join("\n"))} onShow={onShow} />}
    </>
  );
}
