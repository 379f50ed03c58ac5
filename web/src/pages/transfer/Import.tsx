import { Upload } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { api, ApiError, call, useAction, type Schemas } from "../../api";
import { Button, Card, confirm, ErrorState, Field, Input, Select, Textarea } from "../../ui";
import { Imported } from "./Imported";

type Body = Schemas["ImportRequest"];

/** Reads a file as people save it: UTF-8, or UTF-16 with a byte-order mark. */
async function read(file: File) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new ApiError(`${file.name} is not text. Save it as UTF-8.`, "VALIDATION_ERROR");
  }
}

/** Tells HCL, an export and a client's JSON apart. Comments and a README's fence may come first. */
function kindOf(text: string) {
  if (!/^\s*(?:(?:\/\/.*|```.*)\n\s*)*[{"]/.test(text)) return "hcl";
  return /^\s*\{\s*"files"\s*:\s*\{\s*"[^"]*\.hcl"/.test(text) ? "export" : "json";
}

export function Import({ global }: { global: boolean }) {
  const [text, setText] = useState("");
  const [file, setFile] = useState("imported.mcpform.hcl");
  const [name, setName] = useState("");
  const [scope, setScope] = useState<"project" | "local">("project");
  const [result, setResult] = useState<Schemas["ImportResult"]>();
  const picker = useRef<HTMLInputElement>(null);
  const kind = text.trim() && kindOf(text);

  async function send(body: Body): Promise<Schemas["ImportResult"] | undefined> {
    try {
      return await call(api.POST("/api/v1/config/import", { params: { query: { global } }, body }));
    } catch (cause) {
      const replace = (ApiError.from(cause).details as { replaces?: string[] } | undefined)?.replaces;
      if (!replace) throw cause;
      const question = <p>This replaces all of <strong>{replace.join(", ")}</strong>. A copy of each is kept in mcpform's state folder.</p>;
      return (await confirm({ title: "Replace these files?", body: question, action: "Replace", danger: true })) ? send({ ...body, replace }) : undefined;
    }
  }
  const submit = useAction(async () => {
    setResult(undefined);
    const pasted = { json: text, name: name || undefined, scope: global ? undefined : scope };
    const done = await send(kind === "hcl" ? { files: { [file]: text } } : kind === "export" ? { files: (JSON.parse(text) as Body).files } : pasted);
    setResult(done);
    if (done) setText("");
  });
  const load = useAction(async (files: File[]) => {
    const texts = await Promise.all(files.map(async (each) => [each.name, await read(each)] as const));
    const [first] = texts;
    if (!first) return;
    submit.reset();
    setResult(undefined);
    setText(texts.length > 1 ? JSON.stringify({ files: Object.fromEntries(texts) }, null, 2) : first[1]);
    if (first[0].endsWith(".hcl")) setFile(first[0]);
  });
  function picked({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    void load.run([...(input.files ?? [])]);
    input.value = "";
  }
  return (
    <Card
      title="Import"
      description="An export, a file of HCL, or the JSON of a client or a README. It is saved only if it validates."
      actions={<Button icon={Upload} busy={load.busy} onClick={() => picker.current?.click()}>Choose files</Button>}
      footer={<Button variant="primary" disabled={!kind} busy={submit.busy} onClick={() => submit.run()}>Import</Button>}
    >
      <input ref={picker} type="file" hidden multiple accept=".hcl,.json,.jsonc" aria-label="Files to import" onChange={picked} />
      <Field label="Text to import" hint={kind === "json" && "Credentials in it go to the secret store, not into the HCL."}>
        <Textarea mono rows={7} value={text} onValue={setText} placeholder={'{ "mcpServers": { "files": { "command": "npx", "args": ["…"] } } }'} />
      </Field>
      {kind === "hcl" && <Field label="File name" hint="mcpform.hcl, NAME.mcpform.hcl, or your personal mcpform.local.hcl."><Input mono value={file} onValue={setFile} /></Field>}
      {kind === "json" && (
        <div class="grid">
          <Field label="Server name" hint="Optional. It names a lone entry, or picks one of several."><Input value={name} onValue={setName} /></Field>
          {!global && (
            <Field label="Scope">
              <Select value={scope} onValue={(value) => setScope(value as typeof scope)} options={[{ value: "project", label: "Project: committed" }, { value: "local", label: "Local: only you" }]} />
            </Field>
          )}
        </div>
      )}
      <ErrorState error={load.error ?? submit.error} />
      <Imported result={result} global={global} />
    </Card>
  );
}
