import type { LucideIcon } from "lucide-preact";
import type { JSX } from "preact";
import { cx } from "./format";

export interface ButtonProps extends Omit<JSX.IntrinsicElements["button"], "icon" | "size" | "ref"> {
  variant?: "default" | "primary" | "danger" | "ghost";
  size?: "sm" | "md";
  /** With no children, also give an aria-label. */
  icon?: LucideIcon;
  /** Shows a spinner and ignores clicks, but keeps the focus. */
  busy?: boolean;
  /** Makes it a link. */
  href?: string;
  download?: string;
}

export function Button({ variant = "default", size = "md", icon: Icon, busy, href, download, children, onClick, class: extra, ...rest }: ButtonProps) {
  const shared = {
    class: cx("button", `button-${variant}`, size === "sm" && "button-sm", !children && "button-icon", extra),
    title: children ? rest.title : rest["aria-label"],
  };
  const content = (
    <>
      {busy ? <span class="spinner" /> : Icon && <Icon size={15} aria-hidden />}
      {children}
    </>
  );
  if (href) {
    return <a href={href} download={download} aria-label={rest["aria-label"]} {...shared}>{content}</a>;
  }
  return (
    <button type="button" {...rest} {...shared} aria-disabled={busy || undefined} onClick={busy ? (event) => event.preventDefault() : onClick}>
      {content}
    </button>
  );
}
