import { CircleAlert, CircleCheck, Inbox, Info, TriangleAlert, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { capitalize, formatAgo } from "./format";

export type Tone = "neutral" | "info" | "success" | "warning" | "danger";

export function Badge({ tone = "neutral", dot, title, children }: { tone?: Tone; dot?: boolean; title?: string; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`} title={title}>{dot && <span class="dot" />}{children}</span>;
}

const statusTones: Record<string, Tone> = { running: "success", completed: "success", error: "danger", failed: "danger", pending: "warning" };

/** The status of a server or the gateway. */
export function StatusBadge({ status }: { status: string }) {
  return <Badge dot tone={statusTones[status]}>{capitalize(status)}</Badge>;
}

const noticeIcons = { neutral: Info, info: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export function Notice({ tone = "info", title, action, children }: { tone?: Tone; title?: ComponentChildren; action?: ComponentChildren; children?: ComponentChildren }) {
  const Icon = noticeIcons[tone];
  return (
    <div class={`notice tone-${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon size={16} aria-hidden />
      <div class="notice-text">{title && <strong>{title}</strong>}{children && <div>{children}</div>}</div>
      {action}
    </div>
  );
}

/** Says that there is nothing here, and what to do about it. */
export function Empty({ icon: Icon = Inbox, title, action, children }: { icon?: LucideIcon; title: string; action?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="empty-icon"><Icon size={20} aria-hidden /></span>
      <strong>{title}</strong>
      {children && <p class="muted">{children}</p>}
      {action && <div class="row">{action}</div>}
    </div>
  );
}

export function Spinner({ label = "Loading" }: { label?: string }) {
  return <span class="spinner" role="status" aria-label={label} />;
}

export function Skeleton({ rows = 4 }: { rows?: number }) {
  return <div class="skeleton" role="status" aria-label="Loading">{Array.from({ length: rows }, (_, row) => <span key={row} />)}</div>;
}

/** "5 min ago", with the exact time as its title. */
export function Time({ value }: { value: string | null | undefined }) {
  if (!value) return <span class="muted">—</span>;
  const date = new Date(value);
  return <time class="nowrap" dateTime={value} title={date.toLocaleString()}>{formatAgo(date)}</time>;
}
