import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { Store, useStore } from "../store";
import { Button } from "./Button";
import { Boundary } from "./Errors";
import { cx } from "./format";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Called by Enter, and by a Button of type "submit". */
  onSubmit?: () => unknown;
  footer?: ComponentChildren;
  wide?: boolean;
  children?: ComponentChildren;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, onClose, onSubmit, footer, wide, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>(".dialog-body .input:enabled")?.focus();
    return () => dialog?.close(); // This gives the focus back.
  }, []);
  function submit(event: Event) {
    event.preventDefault();
    event.stopPropagation();
    onSubmit?.();
  }
  return (
    <dialog ref={ref} class={cx("dialog", wide && "dialog-wide")} aria-labelledby={id} onClose={() => ref.current && onClose()}>
      <form onSubmit={submit}>
        <header>
          <h2 id={id}>{title}</h2>
          <Button variant="ghost" size="sm" icon={X} aria-label="Close" onClick={() => onClose()} />
        </header>
        <div class="dialog-body"><Boundary>{children}</Boundary></div>
        {footer && <footer>{footer}</footer>}
      </form>
    </dialog>
  );
}

interface Question {
  title: string;
  body?: ComponentChildren;
  /** The button's verb, as "Remove". */
  action: string;
  danger?: boolean;
  wide?: boolean;
}

const asked = new Store<(Question & { answer: (yes: boolean) => void }) | undefined>(undefined);

export function confirm(question: Question): Promise<boolean> {
  asked.value?.answer(false);
  return new Promise((resolve) => {
    const answer = (yes: boolean) => {
      asked.set(undefined);
      resolve(yes);
    };
    asked.set({ ...question, answer });
  });
}

export function Confirmations() {
  const question = useStore(asked);
  if (!question) return null;
  const { title, body, action, danger, wide, answer } = question;
  const footer = (
    <>
      <Button onClick={() => answer(false)}>Cancel</Button>
      <Button variant={danger ? "danger" : "primary"} onClick={() => answer(true)}>{action}</Button>
    </>
  );
  return <Dialog title={title} wide={wide} onClose={() => answer(false)} footer={footer}>{body}</Dialog>;
}
