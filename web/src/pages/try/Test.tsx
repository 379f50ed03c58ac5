import { Plug, RotateCw, Wrench } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { api, call, useJob, useQuery, type Schemas } from "../../api";
import { Button, Card, Empty, JobProgress, Loaded, Time } from "../../ui";
import { History } from "./History";
import { Result, type Run } from "./Result";
import { ToolForm, type Draft } from "./ToolForm";

export const Test = ({ id }: { id: string }) => <Bench key={id} id={id} />;

function Bench({ id }: { id: string }) {
  const params = { path: { id } };
  const seen = useQuery((signal) => call(api.GET("/api/v1/servers/{id}/inspection", { params, signal })), [id]);
  const connection = useJob();
  const calling = useJob();
  const [shown, setShown] = useState<Run>();
  const [draft, setDraft] = useState<Draft>();
  const [timeout, setLimit] = useState(120);
  const outcome = useRef<HTMLDivElement>(null);

  const connect = () => connection.start((trust) => call(api.POST("/api/v1/servers/{id}/inspect", { params, body: { trust } })));

  async function run(toolName: string, input: string) {
    setShown(undefined);
    outcome.current?.scrollIntoView({ block: "nearest" });
    // The input goes in as it was written: parsing it would round big numbers.
    const bodySerializer = (body: unknown) => `${JSON.stringify(body).slice(0, -1)},"input":${input}}`;
    const job = await calling.start((trust) => call(api.POST("/api/v1/servers/{id}/test", { params, body: { toolName, trust, timeout }, bodySerializer })));
    if (job?.status === "completed") setShown(job.result as Run);
  }

  function open(past: Run) {
    if (!calling.busy) calling.reset();
    setShown(past);
    setDraft({ tool: past.toolName, text: past.inputText, masked: past.inputMasked, serial: (draft?.serial ?? 0) + 1 });
    outcome.current?.scrollIntoView({ block: "nearest" });
  }

  function form({ tools, state, checkedAt }: Schemas["Inspection"]) {
    const button = <Button variant="primary" icon={Plug} busy={connection.busy} onClick={connect}>Connect</Button>;
    if (tools.length > 0 || draft) {
      const again = <Button size="sm" icon={RotateCw} busy={connection.busy} onClick={connect}>Reload tools</Button>;
      return (
        <Card title="Call a tool" description={checkedAt && <>Connected <Time value={checkedAt} /></>} actions={again}>
          <ToolForm key={draft?.serial} tools={tools} draft={draft} busy={calling.busy} timeout={timeout} onTimeout={setLimit} onRun={run} />
        </Card>
      );
    }
    return (
      <Card flush>
        {state === "active" ? (
          <Empty icon={Wrench} title="This server has no tools" action={button}>Connect again if it has changed.</Empty>
        ) : (
          <Empty icon={Plug} title="Connect to see its tools" action={button}>mcpform connects once, lists what the server offers, and disconnects.</Empty>
        )}
      </Card>
    );
  }

  return (
    <div class="stack">
      <JobProgress runner={connection} label="Connecting" />
      <div class="columns">
        <div class="stack"><Loaded query={seen}>{form}</Loaded></div>
        <div class="stack" ref={outcome}>
          <JobProgress runner={calling} label="Calling" />
          {shown && <Result key={shown.id} id={id} run={shown} />}
          {!shown && !calling.busy && !calling.error && (
            <Card flush><Empty icon={Wrench} title="No result yet">Run a tool, and its answer appears here.</Empty></Card>
          )}
        </div>
      </div>
      <History id={id} selected={shown?.id} busy={calling.busy} onOpen={open} onRun={(past) => (past.inputMasked ? open(past) : void run(past.toolName, past.inputText))} />
    </div>
  );
}
