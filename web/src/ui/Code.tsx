import { Copy } from "lucide-preact";
import { Button } from "./Button";
import { cx } from "./format";
import { toast } from "./Toast";

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast.success("Copied."), toast.error);
  return <Button variant="ghost" size="sm" icon={Copy} aria-label={label} onClick={copy} />;
}

/** A block of text, or of any other value as JSON. */
export function Code({ value, label = "Code", wrap }: { value: unknown; label?: string; wrap?: boolean }) {
  const text = typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2);
  return (
    <div class="code">
      <pre class={cx(wrap && "wrap")} tabIndex={0} role="group" aria-label={label}>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}
