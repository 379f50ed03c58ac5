import type { LucideIcon } from "lucide-preact";
import { useId } from "preact/hooks";
import "./add-server.css";

interface Option {
  value: string;
  label: string;
  hint: string;
  icon?: LucideIcon;
}

/** Radio buttons, as cards. */
export function Choice<T extends Option>({ legend, options, value, onOption }: { legend: string; options: readonly T[]; value: string; onOption: (option: T) => void }) {
  const name = useId();
  return (
    <fieldset class="server-wide">
      <legend class="sr-only">{legend}</legend>
      <div class="add-server-choices">
        {options.map((option) => {
          const Icon = option.icon;
          return (
            <label key={option.value}>
              <strong>{Icon && <Icon size={15} aria-hidden />}{option.label}</strong>
              <input type="radio" name={name} checked={option.value === value} onChange={() => onOption(option)} />
              <span class="small muted">{option.hint}</span>
            </label>
          );
        })}
      </div>
    </fieldset>
  );
}
