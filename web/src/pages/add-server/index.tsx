import { Box, Braces, Globe, Terminal } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { api, call, useAction, type Schemas } from "../../api";
import { Button, Card, ErrorState, Field, Input, Loaded, Notice, Page, plural, Select, serverPath, Textarea } from "../../ui";
import { ClientPicker } from "../server/ClientPicker";
import { faultOf, type Rows } from "../server/edits";
import { RowsInput } from "../server/Rows";
import { announce } from "../server/SaveBar";
import { FormSection, referenceHint } from "../server/Settings";
import { scopes, useClients } from "../servers/state";
import { Choice } from "./Choice";

type Request = Schemas["NewServerRequest"];

const kinds = [
  { value: "command", label: "Command", icon: Terminal, hint: "A local program.", help: "As you would type it. It runs without a shell.", example: "npx -y @modelcontextprotocol/server-memory" },
  { value: "url", label: "URL", icon: Globe, hint: "A remote server.", help: "Its endpoint, starting with http:// or https://.", example: "https://mcp.example.com/mcp" },
  { value: "image", label: "Image", icon: Box, hint: "A Docker container.", help: "With a tag or a digest.", example: "ghcr.io/github/github-mcp-server:1.0.0" },
  { value: "json", label: "JSON", icon: Braces, hint: "Pasted from a README.", help: "One entry, or a client's whole file. Credentials in it become references.", example: '{\n  "mcpServers": {\n    "memory": { "command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"] }\n  }\n}' },
] as const;

type Kind = (typeof kinds)[number];

const mapOf = (rows: Rows) => Object.fromEntries(rows?.filter(({ key }) => key).map(({ key, value }) => [key, value]) ?? []);

export default function AddServer() {
  const { route } = useLocation();
  const known = useClients();
  const [kind, setKind] = useState<Kind>(kinds[0]);
  const [sources, setSources] = useState({ command: "", url: "", image: "", json: "" });
  const [maps, setMaps] = useState<{ env: Rows; headers: Rows }>({ env: null, headers: null });
  const [args, setArgs] = useState<Rows>(null);
  const [name, setName] = useState("");
  const [description, setDescription] = useState("");
  const [transport, setTransport] = useState("http");
  const [scope, setScope] = useState<Request["scope"]>();
  const [clients, setClients] = useState<string[] | null>(null);
  const [tried, setTried] = useState(false);

  const pasted = kind.value === "json";
  const source = sources[kind.value].trim();
  const map = kind.value === "url" ? "headers" : "env";
  const usable = scopes.filter(({ value }) => !known.items.length || known.items.some((client) => client.scopes.includes(value)));
  const shownScope = scope ?? usable[0]?.value ?? "project";
  const faults = {
    source: !source && `Fill in the ${kind.value === "url" || pasted ? kind.label : kind.value}.`,
    name: !pasted && !name.trim() && "Give it a name.",
    rows: !pasted && faultOf("map", maps[map]),
    clients: clients?.length === 0 && "Choose at least one client.",
  };

  const add = useAction(async () => {
    const body: Request = { [kind.value]: source, name: name.trim() || undefined, description: description.trim() || undefined, scope, clients: clients ?? undefined };
    if (!pasted && maps[map]) body[map] = mapOf(maps[map]);
    if (kind.value === "image") body.args = args?.map(({ value }) => value.text);
    if (kind.value === "url" && transport === "sse") body.transport = transport;
    const edit = await call(api.POST("/api/v1/servers", { body }));
    const [first, ...others] = edit.ids;
    announce(`Added ${plural(edit.ids.length, "server")} to ${edit.files.join(", ")}.`, edit);
    route(first && !others.length ? serverPath(first) : "/");
  });
  function submit(event: Event) {
    event.preventDefault();
    setTried(true);
    const form = event.currentTarget as HTMLFormElement;
    if (Object.values(faults).some(Boolean)) setTimeout(() => form.querySelector<HTMLElement>("[aria-invalid=true]")?.focus());
    else if (!add.busy) void add.run();
  }

  const control = { mono: true, placeholder: kind.example, value: sources[kind.value], onValue: (text: string) => setSources({ ...sources, [kind.value]: text }) };
  const footer = (
    <>
      <span class="grow small muted">No client changes until you apply the plan.</span>
      <Button href="/">Cancel</Button>
      <Button type="submit" variant="primary" busy={add.busy}>Add server</Button>
    </>
  );
  return (
    <Page title="Add server" back={{ href: "/", label: "Servers" }} description={<>Declare it yourself, or <a href="/catalog">find it in the catalog</a>.</>}>
      <form class="add-server" onSubmit={submit}>
        <Card flush footer={footer}>
          <FormSection title="What it runs">
            <Choice legend="Add by" options={kinds} value={kind.value} onOption={setKind} />
            <div class="server-wide">
              <Field label={kind.label} required hint={kind.help} error={tried && faults.source}>{pasted ? <Textarea rows={9} {...control} /> : <Input {...control} />}</Field>
            </div>
            <Field label="Name" required={!pasted} hint={pasted ? "Only if the JSON does not name it." : "What the clients call it."} error={tried && faults.name}>
              <Input value={name} onValue={setName} />
            </Field>
            <Field label="Description" hint="For the people who read the configuration."><Input value={description} onValue={setDescription} /></Field>
            {kind.value === "image" && (
              <fieldset class="server-wide"><legend>Arguments</legend><RowsInput noun="argument" rows={args} onRows={setArgs} /></fieldset>
            )}
            {kind.value === "url" && (
              <Field label="Transport"><Select value={transport} onValue={setTransport} options={[{ value: "http", label: "Streamable HTTP" }, { value: "sse", label: "SSE" }]} /></Field>
            )}
          </FormSection>
          {!pasted && (
            <FormSection title={map === "env" ? "Environment" : "Headers"} description={referenceHint}>
              <div class="server-wide stack-sm">
                <RowsInput keyed noun={map === "env" ? "variable" : "header"} rows={maps[map]} onRows={(rows) => setMaps({ ...maps, [map]: rows })} />
                {tried && faults.rows && <Notice tone="danger">{faults.rows}</Notice>}
              </div>
            </FormSection>
          )}
          <FormSection title="Who gets it">
            <Choice legend="Scope" options={usable} value={shownScope} onOption={({ value }) => setScope(value)} />
            <div class="server-wide stack-sm">
              <Loaded query={known.query} rows={2}>{({ items }) => <ClientPicker clients={items} scope={shownScope} chosen={clients} onChosen={setClients} />}</Loaded>
              {tried && faults.clients && <Notice tone="danger">{faults.clients}</Notice>}
            </div>
          </FormSection>
          <ErrorState error={add.error} />
        </Card>
      </form>
    </Page>
  );
}
