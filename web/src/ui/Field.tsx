import { Search } from "lucide-preact";
import { createContext, type ComponentChildren, type JSX } from "preact";
import { useContext, useEffect, useId, useRef, useState } from "preact/hooks";
import { cx } from "./format";

const FieldContext = createContext<{ id?: string; "aria-describedby"?: string; "aria-invalid"?: boolean; "aria-required"?: boolean }>({});

/** Labels the one Input, Textarea or Select inside it. */
export function Field({ label, hint, error, required, children }: { label: ComponentChildren; hint?: ComponentChildren; error?: ComponentChildren; required?: boolean; children: ComponentChildren }) {
  const id = useId();
  const note = error || hint;
  return (
    <div class="field">
      <label for={id} class={cx(required && "required")}>{label}</label>
      <FieldContext.Provider value={{ id, "aria-describedby": note ? `${id}-note` : undefined, "aria-invalid": !!error, "aria-required": required }}>
        {children}
      </FieldContext.Provider>
      {note && <p id={`${id}-note`} class={error ? "small danger" : "small muted"} role={error ? "alert" : undefined}>{note}</p>}
    </div>
  );
}

type Control<Tag extends "input" | "textarea" | "select"> = JSX.IntrinsicElements[Tag] & { onValue?: (value: string) => void; mono?: boolean };

export function Input({ onValue, mono, class: extra, ...rest }: Control<"input">) {
  return <input autocomplete="off" spellcheck={false} onInput={(event) => onValue?.(event.currentTarget.value)} {...useContext(FieldContext)} {...rest} class={cx("input", mono && "mono", extra)} />;
}

export function Textarea({ onValue, mono, class: extra, ...rest }: Control<"textarea">) {
  return <textarea rows={5} spellcheck={false} onInput={(event) => onValue?.(event.currentTarget.value)} {...useContext(FieldContext)} {...rest} class={cx("input", mono && "mono", extra)} />;
}

export function Select({ onValue, mono, options, children, class: extra, ...rest }: Control<"select"> & { options?: readonly (string | { value: string; label: string })[] }) {
  return (
    <select onChange={(event) => onValue?.(event.currentTarget.value)} {...useContext(FieldContext)} {...rest} class={cx("input", mono && "mono", extra)}>
      {children}
      {options?.map((option) => {
        const { value, label } = typeof option === "string" ? { value: option, label: option } : option;
        return <option key={value} value={value}>{label}</option>;
      })}
    </select>
  );
}

export function Checkbox({ label, hint, checked, disabled, onValue }: { label: ComponentChildren; hint?: ComponentChildren; checked: boolean; disabled?: boolean; onValue?: (checked: boolean) => void }) {
  const id = useId();
  return (
    <div class="checkbox">
      <input id={id} type="checkbox" checked={checked} disabled={disabled} aria-describedby={hint ? `${id}-note` : undefined} onChange={(event) => onValue?.(event.currentTarget.checked)} />
      <div>
        <label for={id}>{label}</label>
        {hint && <p id={`${id}-note`} class="small muted">{hint}</p>}
      </div>
    </div>
  );
}

/** Calls onValue once typing pauses. */
export function SearchBox({ label = "Search", value, onValue }: { label?: string; value: string; onValue: (value: string) => void }) {
  const [text, setText] = useState(value);
  const sent = useRef(value);
  useEffect(() => {
    if (value !== sent.current) setText((sent.current = value));
  }, [value]);
  useEffect(() => {
    if (text === sent.current) return;
    const timer = setTimeout(() => onValue((sent.current = text)), 200);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <div class="search">
      <Search size={15} aria-hidden />
      <Input type="search" aria-label={label} placeholder={label} value={text} onValue={setText} />
    </div>
  );
}
