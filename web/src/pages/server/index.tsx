import { FileInput, HeartPulse, Play, Power, PowerOff, Square, Trash2 } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useRef, useState } from "preact/hooks";
import { api, call, useAction, useJob, useQuery, type Query, type Schemas } from "../../api";
import { Button, Card, Code, confirm, Empty, ErrorState, JobProgress, Loaded, Notice, Page, serverPath, Tabs } from "../../ui";
import { inspect } from "../servers/check";
import { isApplied, StateBadge, SyncBadge } from "../servers/state";
import { Logs, Metrics, Test } from "../try";
import { useDraft } from "./draft";
import { announce, SaveBar } from "./SaveBar";
import { Settings } from "./Settings";
import { Notices, Summary } from "./Summary";
import { Tools } from "./Tools";

type Detail = Schemas["ServerDetail"];

const back = { href: "/", label: "Servers" };
const verbs = { start: "Starting", stop: "Stopping", enable: "Enabling", disable: "Disabling", check: "Checking" };

function Undeclared({ server: { name, summary, managed }, broken }: { server: Detail; broken: boolean }) {
  const why = broken
    ? "Its settings show once the configuration is mended."
    : managed
      ? "Its block is gone, so the next apply takes it out of the clients' files."
      : <>{name} is only in a client's file. To edit it here, run <code>mcpform import</code> in a terminal.</>;
  return (
    <Card>
      <Empty icon={FileInput} title={broken ? "The configuration has a mistake" : "The configuration does not declare this server"}>{why}</Empty>
      {summary && <Code label="Launch" value={summary} wrap />}
    </Card>
  );
}

function ServerPage({ server, query, tab: wanted }: { server: Detail; query: Query<Detail>; tab?: string }) {
  const { id, name, enabled, service, status } = server;
  // While the file is broken, as it is halfway through an edit, the form stays as it was.
  const broken = server.problems.some(({ severity }) => severity === "error");
  const last = useRef(server.config);
  const config = (last.current = server.config ?? (broken ? last.current : undefined));
  const { route } = useLocation();
  const params = { path: { id } };
  const draft = useDraft({ ...server, config });
  const runner = useJob();
  const [doing, setDoing] = useState<keyof typeof verbs>("check");

  function act(verb: keyof typeof verbs) {
    setDoing(verb);
    return runner.start((trust) => (verb === "check" ? inspect(id, trust) : call(api.POST(`/api/v1/servers/{id}/${verb}`, { params }))));
  }
  const action = (verb: keyof typeof verbs) => ({ busy: runner.busy && doing === verb, disabled: runner.busy && doing !== verb, onClick: () => act(verb) });

  const remove = useAction(async () => {
    const body = <p>Its block is deleted from {server.source?.file}. The clients keep it until you apply the plan.</p>;
    if (!(await confirm({ title: `Remove ${name}?`, body, action: "Remove", danger: true }))) return;
    announce(`Removed ${name}.`, await call(api.DELETE("/api/v1/servers/{id}", { params })));
    draft.discard();
    route(isApplied(server) ? "/plan" : "/");
  });

  const live = enabled && isApplied(server);
  const editable = config && !config.readOnly;
  const actions = (
    <>
      {live && <Button icon={HeartPulse} title="Starts it for a moment, to learn its health and its tools" {...action("check")}>Check</Button>}
      {live && service && (status === "running" ? <Button icon={Square} {...action("stop")}>Stop</Button> : <Button icon={Play} {...action("start")}>Start</Button>)}
      {editable && (enabled ? <Button icon={PowerOff} {...action("disable")}>Disable</Button> : <Button icon={Power} {...action("enable")}>Enable</Button>)}
      {editable && <Button variant="danger" icon={Trash2} busy={remove.busy} onClick={() => remove.run()}>Remove</Button>}
    </>
  );

  const tabs = [
    { id: "settings", label: "Settings" },
    { id: "tools", label: "Tools", count: server.tools.length || undefined },
    { id: "test", label: "Test" },
    { id: "logs", label: "Logs" },
    { id: "metrics", label: "Metrics" },
  ];
  const tab = tabs.find(({ id }) => id === wanted)?.id ?? "settings";
  const meta = <><StateBadge server={server} /><SyncBadge server={server} /></>;

  return (
    <Page title={name} back={back} meta={meta} description={server.description || <span class="mono">{server.summary}</span>} actions={actions}>
      {query.error?.code !== "DISCONNECTED" && <ErrorState error={query.error} retry={query.refetch} />}
      <ErrorState error={remove.error} />
      <JobProgress runner={runner} label={verbs[doing]} />
      <Notices server={server} failed={!!runner.error} />
      <Tabs label="Server" tabs={tabs} value={tab} onValue={(next) => route(serverPath(id, next), true)}>
        {tab === "settings" && (
          <div class="server-layout">
            <div class="stack">
              {config?.readOnly && <Notice tone="neutral" title={`Edit it in ${server.source?.file}:${server.source?.line}`}>{config.readOnly}</Notice>}
              {config ? <Settings provider={server.provider} draft={draft} /> : <Undeclared server={server} broken={broken} />}
            </div>
            <Summary server={server} />
          </div>
        )}
        {tab === "tools" && <Tools server={server} draft={draft} check={<Button variant="primary" icon={HeartPulse} {...action("check")}>List its tools</Button>} />}
        {tab === "test" && <Test id={id} />}
        {tab === "logs" && <Logs id={id} />}
        {tab === "metrics" && <Metrics id={id} />}
      </Tabs>
      <SaveBar id={id} draft={draft} pending={server.drift} />
    </Page>
  );
}

export default function Server({ id, tab }: { id: string; tab?: string }) {
  const query = useQuery((signal) => call(api.GET("/api/v1/servers/{id}", { params: { path: { id } }, signal })), [id], { interval: 2000 });
  if (query.data?.id === id) return <ServerPage key={id} server={query.data} query={query} tab={tab} />;
  return (
    <Page title={id.slice(id.indexOf(":") + 1)} back={back}>
      <Loaded query={{ ...query, data: undefined }} rows={8}>{() => null}</Loaded>
    </Page>
  );
}
