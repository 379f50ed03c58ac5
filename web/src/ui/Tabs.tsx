import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { Boundary } from "./Errors";

interface TabsProps<Id extends string> {
  label: string;
  tabs: readonly { id: Id; label: string; count?: number }[];
  value: Id;
  onValue: (id: Id) => void;
  /** The chosen tab's content. */
  children?: ComponentChildren;
}

export function Tabs<Id extends string>({ label, tabs, value, onValue, children }: TabsProps<Id>) {
  const prefix = useId();
  function onKeyDown(event: KeyboardEvent) {
    const at = tabs.findIndex((tab) => tab.id === value);
    const to = { ArrowLeft: at - 1, ArrowRight: (at + 1) % tabs.length, Home: 0, End: -1 }[event.key];
    const next = to === undefined ? undefined : tabs.at(to);
    if (!next) return;
    event.preventDefault();
    document.getElementById(prefix + next.id)?.focus();
    onValue(next.id);
  }
  return (
    <div class="stack">
      <div class="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {tabs.map(({ id, label, count }) => (
          <button key={id} id={prefix + id} type="button" role="tab" aria-selected={id === value} tabIndex={id === value ? 0 : -1} onClick={() => onValue(id)}>
            {label}
            {count !== undefined && <span class="badge tone-neutral">{count}</span>}
          </button>
        ))}
      </div>
      {children && <div class="stack" role="tabpanel" aria-labelledby={prefix + value}><Boundary key={value}>{children}</Boundary></div>}
    </div>
  );
}
