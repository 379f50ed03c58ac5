import { ArrowRight, ShieldAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Schemas } from "../../api";
import { Badge, Button, capitalize, cx, plural, type Tone } from "../../ui";
import "./plan.css";

type Change = Schemas["PlanChange"];

const tones: Record<string, Tone> = { create: "success", pull: "success", delete: "danger", adopt: "info", forget: "info" };
const verbs: Record<string, string> = { create: "add", update: "change", delete: "remove" };
const verb = (action: string) => verbs[action] ?? action;

/** As "2 to add, 1 to change". */
export function tally(changes: Change[]) {
  const counts = new Map<string, number>();
  for (const { action } of changes) counts.set(action, (counts.get(action) ?? 0) + 1);
  return [...counts].map(([action, count]) => `${count} to ${verb(action)}`).join(", ");
}

const show = (value: unknown) => (value === "(sensitive)" ? value : JSON.stringify(value));

function Field({ field: { path, before, after }, whole }: { field: Schemas["PlanField"]; whole: boolean }) {
  const [old, fresh] = [before, after].map((value) => (value == null ? undefined : show(value)));
  return (
    <div>
      <dt>{path}</dt>
      <dd>
        {old && <del><span class="sr-only">was </span>{old}</del>}
        {old && fresh && <ArrowRight size={13} aria-hidden />}
        {fresh && (whole ? fresh : <ins><span class="sr-only">becomes </span>{fresh}</ins>)}
        {old === fresh && <span class="muted">(a hidden part changes)</span>}
      </dd>
    </div>
  );
}

function Entry({ change, unseen }: { change: Change; unseen?: boolean }) {
  const { action, cause, server, transport, summary, reason, launcher, risks, secrets } = change;
  const fields = action === "delete" ? [] : change.fields.filter((field) => action !== "create" || !field.inSummary);
  return (
    <li class={cx("change", risks?.length && "change-risky")}>
      <div class="row">
        {unseen ? <Badge tone="warning">Accept</Badge> : <Badge tone={tones[action] ?? "warning"}>{capitalize(verb(action))}</Badge>}
        <strong>{server}</strong>
        {transport && <span class="muted small">{transport}</span>}
        {cause === "drift" && <Badge dot tone="danger" title="It was changed outside mcpform.">Drift</Badge>}
        {reason && <span class="muted small">{reason}</span>}
      </div>
      {summary && summary !== server && action !== "update" && <code class="change-summary">{summary}</code>}
      {risks?.map((risk) => <p key={risk} class="change-risk"><ShieldAlert size={15} aria-hidden /><span><strong>Caution:</strong> it {risk}</span></p>)}
      {fields.length > 0 && <dl class="change-fields">{fields.map((field) => <Field key={field.path} field={field} whole={action === "create"} />)}</dl>}
      {launcher && <p class="muted small">Starts through mcpform's launcher, because {launcher}.</p>}
      {!!secrets?.length && <p class="small"><strong>Gets the secrets:</strong> {secrets.join(", ")}</p>}
    </li>
  );
}

const firstFew = 100;

function Target({ changes, unseen }: { changes: Change[]; unseen?: boolean }) {
  const [all, setAll] = useState(false);
  // What is risky, or has yet to be accepted, is never folded away.
  const shown = all || unseen ? changes : changes.filter((change, index) => index < firstFew || change.risks?.length);
  const clients = [...new Set(changes.flatMap((change) => change.clients))];
  return (
    <div class="card target">
      <div class="target-header">
        <code>{changes[0]?.target}</code>
        <Badge>{changes[0]?.scope}</Badge>
        <span class="muted small">{clients.join(", ")}</span>
      </div>
      <ul>
        {shown.map((change) => <Entry key={change.action + change.server} change={change} unseen={unseen} />)}
        {shown.length < changes.length && <li class="change"><Button onClick={() => setAll(true)}>Show {plural(changes.length - shown.length, "more change")}</Button></li>}
      </ul>
    </div>
  );
}

/** Changes by the file, or the engine, that they are made in. */
export function Changes({ changes, unseen }: { changes: Change[]; unseen?: boolean }) {
  const targets = new Map<string, Change[]>();
  for (const change of changes) {
    const key = `${change.scope} ${change.target}`;
    if (!targets.get(key)?.push(change)) targets.set(key, [change]);
  }
  return <>{[...targets].map(([key, group]) => <Target key={key} changes={group} unseen={unseen} />)}</>;
}
