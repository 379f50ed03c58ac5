import { X } from "lucide-preact";
import { ApiError } from "../api/client";
import { Store, useStore } from "../store";
import { Button } from "./Button";
import { sentence } from "./format";
import { Notice, type Tone } from "./Status";

const shown = new Store<{ id: number; tone: Tone; text: string }[]>([]);
let count = 0;

const dismiss = (id: number) => shown.set(shown.value.filter((item) => item.id !== id));

function show(tone: Tone, text: string, ms: number) {
  const id = count++;
  shown.set([...shown.value.slice(-2), { id, tone, text }]);
  setTimeout(() => dismiss(id), ms);
}

export const toast = {
  success: (text: string) => show("success", text, 4000),
  info: (text: string) => show("info", text, 6000),
  error: (cause: unknown) => show("danger", sentence(ApiError.from(cause).message), 12_000),
};

export function Toasts() {
  return (
    <div class="toasts" aria-live="polite">
      {useStore(shown).map(({ id, tone, text }) => (
        <Notice key={id} tone={tone} action={<Button variant="ghost" size="sm" icon={X} aria-label="Dismiss" onClick={() => dismiss(id)} />}>{text}</Notice>
      ))}
    </div>
  );
}
