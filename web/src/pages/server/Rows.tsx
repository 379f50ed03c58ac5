import { Lock, Plus, X } from "lucide-preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, call, useQuery } from "../../api";
import { Button, cx, Input, Select, Textarea } from "../../ui";
import { describe, newRow, type Row, type Rows, type Value } from "./edits";
import "./server.css";

const kinds = [
  { value: "text", label: "Text" },
  { value: "secret", label: "Secret" },
  { value: "env", label: "Variable" },
];

export const isPlain = ({ kind, masked, text }: Value) => kind === "text" && !masked && !text.includes("\n");

/** A secret's name, with those of the store as suggestions. */
function SecretInput(props: { value: string; onValue: (name: string) => void }) {
  const id = useId();
  const [wanted, setWanted] = useState(false);
  const secrets = useQuery((signal) => call(api.GET("/api/v1/secrets", { params: { query: { limit: 100 } }, signal })), [], { enabled: wanted, manual: true });
  return (
    <>
      <Input {...props} list={id} onFocus={() => setWanted(true)} />
      <datalist id={id}>{secrets.data?.items?.map(({ name }) => <option key={name} value={name} />)}</datalist>
    </>
  );
}

interface ValueProps {
  label: string;
  value: Value;
  onValue: (value: Value) => void;
  /** Offers text before a reference, as a header's "Bearer ". */
  prefixed?: boolean;
  /** Offers no reference in place of text. */
  plain?: boolean;
  file?: string;
}

/** One string: text, or the name of a secret or of a variable. */
export function ValueInput({ label, value, onValue, prefixed, plain, file }: ValueProps) {
  const { kind, text, prefix, suffix, masked, line } = value;
  const multiline = useRef(false); // An input would drop the line ends.
  multiline.current ||= text.includes("\n");
  if (kind === "expression" || kind === "path" || masked) {
    return (
      <div class="server-value">
        <div class="server-locked">
          <Lock size={13} aria-hidden />
          <code>{describe(value)}</code>
          {file && line && <span class="small">{file}:{line}</span>}
        </div>
        {kind !== "expression" && <Button aria-label={`Replace ${label}`} onClick={() => onValue({ kind: "text", text: "" })}>Replace</Button>}
      </div>
    );
  }
  const reference = kind !== "text";
  const placeholder = { text: plain ? "" : "Value", secret: "Name of the secret", env: "Name of the variable" }[kind];
  const control = { mono: true, "aria-label": label, placeholder, value: text, onValue: (text: string) => onValue({ ...value, text }) };
  return (
    <div class="server-value">
      {(reference || !plain) && (
        // Text is not carried over: a token must not become a secret's name.
        <Select class="server-kind" aria-label={`Kind of ${label}`} value={kind} options={kinds} onValue={(kind) => onValue({ kind: kind as Value["kind"], text: "" })} />
      )}
      {reference && (prefixed || prefix !== undefined) && (
        <Input mono class="server-affix" aria-label={`Text before ${label}`} placeholder="Prefix" value={prefix ?? ""} onValue={(prefix) => onValue({ ...value, prefix })} />
      )}
      {kind === "secret" ? <SecretInput {...control} /> : multiline.current ? <Textarea rows={3} {...control} /> : <Input {...control} />}
      {reference && value.default !== undefined && (
        <Input mono class="server-affix" aria-label={`Default of ${label}`} title="Its default" placeholder="Default" value={value.default} onValue={(text) => onValue({ ...value, default: text })} />
      )}
      {reference && suffix !== undefined && <Input mono class="server-affix" aria-label={`Text after ${label}`} value={suffix} onValue={(suffix) => onValue({ ...value, suffix })} />}
    </div>
  );
}

interface RowsProps {
  /** What one row is, as "variable". */
  noun: string;
  /** Each row has a name, as in a map. */
  keyed?: boolean;
  rows: Rows;
  onRows: (rows: Rows) => void;
  file?: string;
}

/** A list or a map, a row for each of its values. */
export function RowsInput({ noun, keyed, rows: given, onRows, file }: RowsProps) {
  const rows = given ?? [];
  const frame = useRef<HTMLDivElement>(null);
  const focus = useRef("");
  useLayoutEffect(() => {
    if (focus.current) frame.current?.querySelector<HTMLElement>(focus.current)?.focus();
    focus.current = "";
  });
  const change = (row: Row, to: Partial<Row>) => onRows(rows.map((other) => (other === row ? { ...row, ...to } : other)));
  function add() {
    focus.current = ".server-row:last-of-type input";
    onRows([...rows, newRow()]);
  }
  function remove(row: Row) {
    focus.current = ".server-add";
    onRows(rows.length > 1 ? rows.filter((other) => other !== row) : null);
  }
  return (
    <div class="stack-sm" ref={frame}>
      {rows.map((row, index) => {
        const place = `${noun} ${index + 1}`;
        const name = row.key || place;
        const fixed = row.value.kind === "expression" || row.value.masked;
        return (
          <div key={row.id} class={cx("server-row", keyed && "server-pair")}>
            {keyed && <Input mono aria-label={`Name of ${place}`} placeholder="Name" readOnly={fixed} value={row.key} onValue={(key) => change(row, { key: key.trim() })} />}
            <ValueInput label={keyed ? `value of ${name}` : place} plain={!keyed} prefixed={noun === "header"} file={file} value={row.value} onValue={(value) => change(row, { value })} />
            <Button variant="ghost" icon={X} aria-label={`Remove ${name}`} onClick={() => remove(row)} />
          </div>
        );
      })}
      <Button class="server-add" size="sm" icon={Plus} onClick={add}>Add {noun}</Button>
    </div>
  );
}
