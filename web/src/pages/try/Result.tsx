import { api, call, useQuery, type Schemas } from "../../api";
import { Badge, Card, Code, formatDuration, Loaded, Notice, Time } from "../../ui";
import { asList, asObject, asText } from "./input";

export type Run = Schemas["TestRun"];

export function Outcome({ run }: { run: Run }) {
  if (run.error === "cancelled") return <Badge dot>Cancelled</Badge>;
  return <Badge dot tone={run.success ? "success" : "danger"}>{run.success ? "Succeeded" : "Failed"}</Badge>;
}

export function Result({ id, run }: { id: string; run: Run }) {
  const whole = useQuery(
    (signal) => call(api.GET("/api/v1/servers/{id}/test-history/{call}", { params: { path: { id, call: run.id } }, signal })),
    [id, run.id],
    { enabled: run.outputOmitted ?? false, manual: true },
  );
  return (
    <Card class="try-result" title="Result" description={<><code>{run.toolName}</code> took {formatDuration(run.executionTime)}, <Time value={run.timestamp} /></>} actions={<span role="status"><Outcome run={run} /></span>}>
      {run.outputOmitted ? <Loaded query={whole}>{(run) => <Output run={run} />}</Loaded> : <Output run={run} />}
    </Card>
  );
}

const mostBlocks = 200;

function Output({ run }: { run: Run }) {
  if (!run.output) return <Notice tone={run.error === "cancelled" ? "neutral" : "danger"} title="There was no result">{run.error}</Notice>;
  const blocks = asList(asObject(run.output).content);
  return (
    <>
      {blocks.slice(0, mostBlocks).map((block, index) => <Block key={index} block={asObject(block)} tool={run.toolName} />)}
      {blocks.length > mostBlocks && <Code label="The other content" value={blocks.slice(mostBlocks)} />}
      {run.structuredText && <div class="stack-sm"><h3>Structured content</h3><Code label="Structured content" value={run.structuredText} wrap /></div>}
      {blocks.length === 0 && !run.structuredText && <Code label="Output" value={run.output} />}
    </>
  );
}

function Block({ block, tool }: { block: Record<string, unknown>; tool: string }) {
  const content = block.type === "resource" ? asObject(block.resource) : block;
  const type = asText(content.mimeType).toLowerCase();
  const data = asText(content.data ?? content.blob);
  const source = `data:${type};base64,${data}`;
  let shown = <Code label="Content" value={block} wrap />;
  if (typeof content.text === "string") shown = <Code label="Text" value={content.text} wrap />;
  // SVG is left out: opened by itself, it can run script.
  else if (data && /^image\/(png|jpeg|gif|webp|avif)$/.test(type)) shown = <img class="try-image" src={source} alt={`Image from ${tool}`} />;
  else if (data && /^audio\/(wav|x-wav|mpeg|ogg|webm|flac|mp4)$/.test(type)) shown = <audio controls src={source} aria-label={`Sound from ${tool}`} />;
  else if (data) shown = <Notice tone="neutral">Data of the type {type || "unknown"} is not shown here. mcpform call --json prints it.</Notice>;
  return <div class="stack-sm">{block.type === "resource" && <code class="muted">{asText(content.uri)}</code>}{shown}</div>;
}
