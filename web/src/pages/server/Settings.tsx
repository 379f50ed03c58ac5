import { Lock } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { api, call, useQuery, type Schemas } from "../../api";
import { capitalize, Card, cx, Field, Input, Loaded, Select } from "../../ui";
import { useClients } from "../servers/state";
import { ClientPicker } from "./ClientPicker";
import type { Draft } from "./draft";
import { describe, newRow, type Value } from "./edits";
import { isPlain, RowsInput, ValueInput } from "./Rows";

type Attribute = Schemas["ProviderAttribute"];

/** Plain words for the built-in providers' attributes: a label, and what one row of a list or a map is. */
const words: Record<string, [string, string?] | undefined> = {
  args: ["Arguments", "argument"], env: ["Environment", "variable"], headers: ["Headers", "header"], cwd: ["Working folder"], url: ["URL"],
  allowed_paths: ["Read and write", "path"], read_only_paths: ["Read only", "read-only path"], mounts: ["Mounts", "mount"],
  cap_add: ["Capabilities", "capability"], cpus: ["CPUs"], pids: ["Processes"], networks: ["Networks", "network"], ports: ["Ports", "port"],
  dns: ["DNS", "name server"], extra_hosts: ["Extra hosts", "host"], oauth: ["OAuth"], client_id: ["Client ID"], scopes: ["Scopes", "scope"],
  servers: ["Servers", "server"], secrets: ["Secrets", "secret"],
};

const labelOf = (name: string) => words[name]?.[0] ?? capitalize(name.replaceAll("_", " "));

export const referenceHint = <>A secret comes from <a href="/secrets">Secrets</a>, and a variable from the client's environment. The file gets only the name.</>;

function Group({ label, hint, bare, children }: { label: string; hint?: ComponentChildren; bare?: boolean; children: ComponentChildren }) {
  return (
    <fieldset class="stack-sm server-wide">
      <legend class={cx(bare && "sr-only")}>{label}</legend>
      {children}
      {hint && <p class="small muted">{hint}</p>}
    </fieldset>
  );
}

function Control({ attribute, draft, clients, bare }: { attribute: Attribute; draft: Draft; clients: Schemas["ClientInfo"][]; bare?: boolean }) {
  const { name, path, type, description, required } = attribute;
  const label = labelOf(name);
  const setting = draft.setting(path);
  const rows = draft.rows(path);

  const locked = setting?.readOnly || draft.readOnly || (type === "any" && "A form cannot edit it.");
  if (locked) {
    if (!setting) return draft.readOnly ? null : <Group label={label} hint={`${description} Set ${path} in your editor.`}>{null}</Group>;
    const text = setting.expression || rows?.map(({ key, value }) => (key ? `${key} = ` : "") + describe(value)).join("\n");
    return (
      <Group label={label} bare={bare} hint={locked !== draft.readOnly && locked}>
        <div class="server-locked"><Lock size={13} aria-hidden /><code>{text}</code><span class="small">{setting.file}:{setting.line}</span></div>
      </Group>
    );
  }
  if (path === "clients" && clients.length && (rows ?? []).every(({ value }) => isPlain(value))) {
    const scope = draft.rows("scope")?.[0]?.value.text ?? draft.scope;
    const choose = (names: string[] | null) => draft.set(path, "list", names && names.map((name) => newRow(name)));
    return <div class="server-wide"><ClientPicker clients={clients} scope={scope} chosen={rows && rows.map(({ value }) => value.text)} onChosen={choose} /></div>;
  }
  if (type === "list" || type === "map") {
    return (
      <Group label={label} bare={bare} hint={bare ? referenceHint : name !== "args" && description}>
        <RowsInput noun={words[name]?.[1] ?? "value"} keyed={type === "map"} rows={rows} file={setting?.file} onRows={(next) => draft.set(path, type, next)} />
      </Group>
    );
  }

  const value = rows?.[0]?.value ?? { kind: "text", text: "" };
  const set = (next: Value) => draft.set(path, "value", next.kind === "text" && !next.text ? null : [{ id: "at:0", key: "", value: next }]);
  const saved = draft.saved(path)?.[0]?.value;
  if (!isPlain(value) || (saved && !isPlain(saved)) || name.endsWith("secret")) {
    return <Group label={label} hint={description}><ValueInput label={label} value={value} file={setting?.file} onValue={set} /></Group>;
  }
  const choices = type === "bool" ? ["true", "false"] : attribute.choices;
  const control = { value: value.text, onValue: (text: string) => set({ kind: "text", text }) };
  return (
    <div class={cx(((required && type === "string") || name === "description") && "server-wide")}>
      <Field label={label} hint={description} required={required && path === name}>
        {choices?.length ? <Select {...control} options={[{ value: "", label: "Default" }, ...choices]} /> : <Input {...control} mono={name !== "description"} inputMode={type === "number" ? "decimal" : undefined} />}
      </Field>
    </div>
  );
}

interface Section {
  title: string;
  description?: string;
  attributes: Attribute[];
  /** Its one attribute needs no label beside the title. */
  bare?: boolean;
}

function sectionsOf(provider: Schemas["ProviderSchema"] | undefined, common: Attribute[]): Section[] {
  const own = provider?.attributes ?? [];
  const isPath = ({ name }: Attribute) => name.endsWith("_paths") || name === "mounts";
  const ofType = (type: string) => own.filter((attribute) => attribute.type === type);
  const last = ({ name }: Attribute) => ["description", "clients"].indexOf(name);
  const general = common.filter(({ name }) => name !== "enabled" && name !== "tools").sort((a, b) => last(a) - last(b));
  return [
    { title: "Launch", description: provider?.description, attributes: own.filter((item) => item.type !== "block" && item.type !== "map" && !isPath(item)) },
    ...ofType("map").map((map) => ({ title: labelOf(map.name), description: map.description, attributes: [map], bare: true })),
    { title: "Allowed paths", description: "The files that it may reach.", attributes: own.filter(isPath) },
    ...ofType("block").map((block) => ({ title: labelOf(block.name), description: block.description, attributes: block.attributes ?? [] })),
    // The header has enabled, and tools have a tab.
    { title: "General", description: "What every server takes.", attributes: general },
  ];
}

export function FormSection({ title, description, children }: { title: string; description?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="server-section">
      <div><h2>{title}</h2>{description && <p class="small muted">{description}</p>}</div>
      <div class="server-fields">{children}</div>
    </section>
  );
}

/** The form that a provider's schema describes. */
export function Settings({ provider, draft }: { provider: string; draft: Draft }) {
  const schemas = useQuery((signal) => call(api.GET("/api/v1/providers", { signal })), [], { manual: true });
  const clients = useClients().items;
  const shown = (attribute: Attribute) => !draft.readOnly || draft.setting(attribute.path);
  return (
    <Card flush>
      <Loaded query={schemas} rows={8}>
        {({ items, common }) =>
          sectionsOf(items.find(({ name }) => name === provider), common).map(({ title, description, attributes, bare }) => attributes.some(shown) && (
            <FormSection key={title} title={title} description={description}>
              {attributes.map((attribute) => <Control key={attribute.path} attribute={attribute} draft={draft} clients={clients} bare={bare} />)}
            </FormSection>
          ))
        }
      </Loaded>
    </Card>
  );
}
