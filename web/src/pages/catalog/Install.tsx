import { ArrowRight, Download } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api, call, useJob, useQuery, type Schemas } from "../../api";
import { Button, Card, Checkbox, Facts, Field, Input, JobProgress, Notice, Select, serverPath } from "../../ui";
import { Warnings } from "./Browse";
import { configOf, InputField, isLacking, type Answers } from "./Inputs";

type Scope = NonNullable<Schemas["CatalogInstall"]["scope"]>;

const scopes = {
  project: "Committed, for everyone who works on this project.",
  local: "Only for you, in this project.",
  user: "Only for you, in every project.",
};

interface Result {
  serverId: string;
  name: string;
  file: string;
  stored: string[];
  diagnostics: Schemas["Diagnostic"][];
}

function Installed({ result }: { result: Result }) {
  const next = useRef<HTMLDivElement>(null);
  useEffect(() => next.current?.querySelector("a")?.focus(), []);
  return (
    <Card title="Installed">
      <Notice tone="success" title={`Added ${result.name} to your configuration`}>Your clients get it once you apply the plan.</Notice>
      <Facts items={[["File", <code>{result.file}</code>], ["Stored secrets", result.stored.length > 0 && <code>{result.stored.join(", ")}</code>]]} />
      <Warnings items={result.diagnostics} />
      <div class="row" ref={next}>
        <Button variant="primary" icon={ArrowRight} href="/plan">Review the plan</Button>
        <Button href={serverPath(result.serverId)}>Open the server</Button>
      </div>
    </Card>
  );
}

export function Install({ entry, way }: { entry: Schemas["CatalogEntry"]; way: Schemas["CatalogWay"] }) {
  const global = useQuery((signal) => call(api.GET("/api/v1/auth/session", { signal })), [], { manual: true }).data?.global;
  const [name, setName] = useState(entry.name);
  const [chosenScope, setScope] = useState<Scope>("project");
  const [answers, setAnswers] = useState<Answers>(new Map());
  const [secretArgs, setSecretArgs] = useState(false);
  const [tried, setTried] = useState(0);
  const form = useRef<HTMLFormElement>(null);
  const runner = useJob();
  const scope = global ? "user" : chosenScope;

  const filter = JSON.stringify({ source: scope === "user" ? ["global"] : ["repository", "global"] });
  const stored = useQuery((signal) => call(api.GET("/api/v1/secrets", { params: { query: { filter, limit: 100 } }, signal })), [filter], { enabled: way.inputs.some((input) => input.secret) });
  const secrets = [...new Set(stored.data?.items.map((secret) => secret.name))];
  const exposed = way.secretArgs?.filter((key) => answers.get(key)) ?? [];
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus(), [tried]);

  async function submit(event: Event) {
    event.preventDefault();
    setTried(tried + 1);
    if (runner.busy || !name || way.inputs.some((input) => isLacking(input, answers)) || (exposed.length > 0 && !secretArgs)) return;
    const params = { path: { id: entry.version ? `${entry.id}@${entry.version}` : entry.id }, query: { catalog: entry.catalog } };
    const body = { name, scope, secretArgs, via: way.name, config: configOf(way.inputs, answers) };
    const job = await runner.start(() => call(api.POST("/api/v1/catalog/{id}/install", { params, body })));
    if (job?.status === "completed") setAnswers(new Map());
  }

  if (runner.job?.status === "completed") return <Installed result={runner.job.result as Result} />;
  return (
    <form ref={form} onSubmit={submit} aria-label="Install">
      <Card title="Install" description="This writes a block of HCL. Nothing runs yet." footer={<Button type="submit" variant="primary" icon={Download} busy={runner.busy}>Install</Button>}>
        <div class="catalog-pair">
          <Field label="Name" required error={tried > 0 && !name ? "This needs a value." : undefined}><Input mono value={name} onValue={setName} /></Field>
          <Field label="Scope" hint={scopes[scope]}><Select value={scope} disabled={global} onValue={(value) => setScope(value as Scope)} options={Object.keys(scopes)} /></Field>
        </div>
        {[...way.inputs].sort((a, b) => Number(b.required) - Number(a.required)).map((input) => (
          <InputField key={input.key} input={input} answers={answers} secrets={secrets} tried={tried > 0} onValue={(value) => setAnswers((old) => new Map(old).set(input.key, value))} />
        ))}
        {exposed.length > 0 && (
          <Notice tone={tried > 0 && !secretArgs ? "danger" : "warning"} title={`It takes ${exposed.join(", ")} as an argument`}>
            <Checkbox label="Allow secrets in its arguments" hint="Every user of this machine can see them while it runs." checked={secretArgs} onValue={setSecretArgs} />
          </Notice>
        )}
        <JobProgress runner={runner} label="Installing" />
      </Card>
    </form>
  );
}
