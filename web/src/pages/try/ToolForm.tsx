import { Braces, Play, TextCursorInput } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import type { Schemas } from "../../api";
import { Button, Code, Field, Input, Notice, Select, Textarea } from "../../ui";
import { asText, fault, fromJSON, parameters, rawFault, toJSON, type Parameter, type Values } from "./input";

type Tool = Schemas["InspectedTool"];

/** A past call to start from. */
export interface Draft {
  tool: string;
  text: string;
  masked: boolean;
  serial: number;
}

interface Running {
  busy: boolean;
  /** In seconds. */
  timeout: number;
  onTimeout: (seconds: number) => void;
  onRun: (tool: string, input: string) => unknown;
}

const hidden = "(sensitive)";
const limits = [{ value: "10", label: "10 s" }, { value: "120", label: "2 min" }, { value: "600", label: "10 min" }, { value: "3600", label: "1 h" }];

export function ToolForm({ tools, draft, ...running }: { tools: Tool[]; draft?: Draft } & Running) {
  const [chosen, choose] = useState(draft?.tool);
  const unlisted = draft && !tools.some((tool) => tool.name === draft.tool);
  const all: Tool[] = unlisted ? [{ name: draft.tool, description: "", tokens: 0, enabled: true }, ...tools] : tools;
  const tool = all.find(({ name }) => name === chosen) ?? all.find(({ enabled }) => enabled) ?? all[0];
  if (!tool) return null;
  return (
    <>
      <Field label="Tool">
        <Select mono value={tool.name} onValue={choose} options={all.map(({ name, enabled }) => ({ value: name, label: enabled ? name : `${name} (not enabled)` }))} />
      </Field>
      {tool.description && <p class="try-description muted" tabIndex={tool.description.length > 200 ? 0 : undefined}>{tool.description}</p>}
      {!tool.enabled && <Notice tone="warning">This tool is not among the server's enabled tools, so a call of it is refused. Enable it, then reload the tools.</Notice>}
      <Arguments key={tool.name} tool={tool} draft={draft?.tool === tool.name ? draft : undefined} {...running} />
    </>
  );
}

function Arguments({ tool, draft, busy, timeout, onTimeout, onRun }: { tool: Tool; draft?: Draft } & Running) {
  const all = useMemo(() => parameters(tool.inputSchema), [tool.inputSchema]);
  // Text is raw JSON, and anything else is the form's fields.
  const [input, setInput] = useState<Values | string>(() => (draft ? (fromJSON(all, draft.text) ?? draft.text) : new Map()));
  const [checked, setChecked] = useState(false);
  const [stuck, setStuck] = useState(false);
  const raw = typeof input === "string";
  const text = raw ? input : toJSON(all, input);
  const masked = draft?.masked && text.includes(hidden);

  function submit(event: Event) {
    event.preventDefault();
    setChecked(true);
    const faulty = raw ? rawFault(input) : all.some((p) => fault(p, input.get(p.name) ?? ""));
    if (!faulty && !masked && !busy) onRun(tool.name, text);
  }

  function toggle() {
    const next = raw ? fromJSON(all, input) : text;
    setStuck(next === undefined);
    setInput(next ?? input);
  }

  return (
    <form class="stack" noValidate onSubmit={submit}>
      {masked && <Notice tone="warning">A secret in this input was not kept. Type it again in place of {hidden}.</Notice>}
      {raw ? (
        <Field label="Input as JSON" error={(checked || stuck) && (rawFault(input) || (stuck && "The form cannot hold all of this input, so it stays JSON."))}>
          <Textarea mono rows={10} value={input} onValue={(value) => { setInput(value); setStuck(false); }} />
        </Field>
      ) : (
        all.map((p) => <Argument key={p.name} p={p} value={input.get(p.name) ?? ""} checked={checked} onValue={(value) => setInput(new Map(input).set(p.name, value))} />)
      )}
      {!raw && all.length === 0 && <p class="muted">Its schema names no input.</p>}
      <div class="toolbar">
        <Button type="submit" variant="primary" icon={Play} busy={busy}>Run</Button>
        <Button icon={raw ? TextCursorInput : Braces} onClick={toggle}>{raw ? "Use the form" : "Edit as JSON"}</Button>
        <Select aria-label="Time limit" value={String(timeout)} onValue={(value) => onTimeout(Number(value))} options={limits.map(({ value, label }) => ({ value, label: `Wait ${label}` }))} />
      </div>
      {tool.inputSchema !== undefined && <details class="try-schema"><summary>Input schema</summary><Code label="Input schema" value={tool.inputSchema} /></details>}
    </form>
  );
}

function Argument({ p, value, checked, onValue }: { p: Parameter; value: string; checked: boolean; onValue: (value: string) => void }) {
  const shared = { value, onValue, placeholder: p.placeholder };
  const unset = { value: "", label: p.placeholder ? `Default (${p.placeholder})` : "Not set" };
  return (
    <Field label={p.name} required={p.required} error={checked && fault(p, value)} hint={[p.kind === "json" ? `${p.type || "any value"}, as JSON` : p.type, p.description].filter(Boolean).join(" · ")}>
      {p.kind === "choice" && <Select value={value} onValue={onValue} options={[unset, ...p.choices.map((choice) => ({ value: choice, label: asText(JSON.parse(choice)) || choice }))]} />}
      {p.kind === "string" && <Textarea class="try-growing" rows={1} {...shared} />}
      {p.kind === "json" && <Textarea class="try-growing" mono rows={2} {...shared} />}
      {(p.kind === "integer" || p.kind === "number") && <Input mono {...shared} />}
    </Field>
  );
}
