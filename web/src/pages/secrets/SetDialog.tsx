import { useState } from "preact/hooks";
import { api, call, useAction, useQuery, type Schemas } from "../../api";
import { Button, Dialog, ErrorState, Field, Input, Notice, Select, Tabs, toast } from "../../ui";
import { Bitwarden } from "./Bitwarden";
import { SecretInput } from "./SecretInput";

export type Secret = Schemas["SecretInfo"];
type Change = Schemas["SecretChange"];

export const types = { api_key: "API key", token: "Token", password: "Password", certificate: "Certificate" };

export const isStored = (secret: Secret) => secret.source === "repository" || secret.source === "global";

const tabs = [{ id: "value", label: "Enter a value" }, { id: "link", label: "Link to Bitwarden" }] as const;

/** Adds a secret, sets a missing one, or replaces a stored one. In the global configuration, every secret is global. */
export function SetDialog({ secret, global, onClose }: { secret?: Secret; global: boolean; onClose: () => void }) {
  const replacing = !!secret && isStored(secret);
  const [name, setName] = useState(secret?.name ?? "");
  const [scope, setScope] = useState(global || secret?.source === "global" || secret?.needsGlobal ? "global" : "repository");
  const [type, setType] = useState<string>(secret?.type ?? "");
  const [tab, setTab] = useState<"value" | "link">(secret?.link?.startsWith("bw:") ? "link" : "value");
  const [value, setValue] = useState("");
  const [link, setLink] = useState("");
  const [tried, setTried] = useState(false);

  const stored = useQuery((signal) => call(api.GET("/api/v1/secrets", { params: { query: { limit: 100, filter: JSON.stringify({ source: scope }) } }, signal })), [scope], { enabled: !secret, manual: true });
  const taken = stored.data?.items.some((other) => other.name === name);
  const save = useAction((body: Change) => call(api.POST("/api/v1/secrets", { body })));
  const badName = !/^[\w./-]+$/.test(name);

  async function submit() {
    setTried(true);
    if (save.busy || badName || !(tab === "value" ? value : link)) return;
    const saved = await save.run({ name, scope, type: type || undefined, ...(tab === "value" ? { value } : { link }) } as Change);
    if (!saved) return;
    const running = saved.clients.length > 0 ? saved.usedBy : (saved.services ?? []);
    toast.success(`${saved.link ? "Linked" : "Stored"} ${saved.name}.${running.length > 0 ? ` Restart ${running.join(", ")} to pick it up.` : ""}`);
    onClose();
  }

  const footer = (
    <>
      <Button onClick={() => onClose()}>Cancel</Button>
      <Button type="submit" variant="primary" busy={save.busy}>{tab === "link" ? "Link" : replacing || taken ? "Replace" : "Store"}</Button>
    </>
  );
  return (
    <Dialog title={secret ? `${replacing ? "Replace" : "Set"} ${secret.name}` : "Add a secret"} onClose={onClose} onSubmit={submit} footer={footer}>
      {!secret && (
        <Field label="Name" required hint={<>Servers refer to it as <code>secret("{badName ? "NAME" : name}")</code>.</>} error={badName && (tried || name) ? "A name has letters, digits and _ . - /" : undefined}>
          <Input mono value={name} onValue={setName} />
        </Field>
      )}
      {taken && <Notice tone="warning">There is a secret of this name already. Its value will be replaced.</Notice>}
      {replacing && <p class="muted">{secret.link ? <>It is now linked to <code>{secret.link}</code>.</> : "The present value is not shown, and cannot be had back once it is replaced."}</p>}
      <Tabs label="Where the value comes from" tabs={tabs} value={tab} onValue={(id) => { setTab(id); setTried(false); }}>
        {tab === "value" ? (
          <Field label="Value" required hint="It is encrypted on this machine, and never shown here again." error={tried && !value ? "Enter a value." : undefined}>
            <SecretInput multiline={type === "certificate"} value={value} onValue={setValue} />
          </Field>
        ) : (
          <>
            <Bitwarden link={link} onLink={setLink} />
            {tried && !link && <p class="small danger" role="alert">Search for an item, and choose one of its fields.</p>}
          </>
        )}
      </Tabs>
      <div class="secrets-pair">
        <Field label="Type">
          <Select value={type} onValue={setType} options={[{ value: "", label: "Guess it" }, ...Object.entries(types).map(([value, label]) => ({ value, label }))]} />
        </Field>
        <Field label="Available to" hint={secret?.needsGlobal && "Your global servers see only global secrets."}>
          <Select value={scope} onValue={setScope} disabled={replacing || global} options={[{ value: "repository", label: "This repository" }, { value: "global", label: "Every project" }]} />
        </Field>
      </div>
      <ErrorState error={save.error} />
    </Dialog>
  );
}
