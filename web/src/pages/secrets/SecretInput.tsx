import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Input, Textarea } from "../../ui";
import "./secrets.css";

interface Props {
  value: string;
  onValue: (value: string) => void;
  multiline?: boolean;
  placeholder?: string;
}

/** Takes a value without showing it. A password field drops line breaks, so text that has some gets a larger one. */
export function SecretInput({ value, onValue, multiline, placeholder }: Props) {
  const [pastedLines, setPastedLines] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (pastedLines) frame.current?.querySelector("textarea")?.focus();
  }, [pastedLines]);
  function onPaste(event: ClipboardEvent) {
    const text = event.clipboardData?.getData("text") ?? "";
    if (!text.trim().includes("\n")) return;
    event.preventDefault();
    setPastedLines(true);
    onValue(text);
  }
  return (
    <div ref={frame} class="stack-sm">
      {multiline || pastedLines || value.includes("\n") ? (
        <Textarea mono class="secrets-hidden" autocomplete="off" value={value} onValue={onValue} />
      ) : (
        <Input type="password" autocomplete="new-password" placeholder={placeholder} value={value} onValue={onValue} onPaste={onPaste} />
      )}
    </div>
  );
}
