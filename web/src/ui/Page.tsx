import { ChevronLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Boundary } from "./Errors";
import { cx } from "./format";

interface Headed {
  description?: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

interface PageProps extends Headed {
  title: string;
  /** Badges beside the title. */
  meta?: ComponentChildren;
  back?: { href: string; label: string };
}

export function Page({ title, description, meta, actions, back, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · mcpform`;
  }, [title]);
  return (
    <div class="page">
      <header class="page-header">
        <div class="page-heading">
          {back && <a class="page-back" href={back.href}><ChevronLeft size={14} aria-hidden />{back.label}</a>}
          <div class="row"><h1>{title}</h1>{meta}</div>
          {description && <p class="muted">{description}</p>}
        </div>
        {actions && <div class="row">{actions}</div>}
      </header>
      <Boundary>{children}</Boundary>
    </div>
  );
}

interface CardProps extends Headed {
  title?: ComponentChildren;
  footer?: ComponentChildren;
  /** No padding, for a table or a list. */
  flush?: boolean;
  class?: string;
}

/** A panel. A fault inside it leaves the rest of the page working. */
export function Card({ title, description, actions, footer, flush, children, class: extra }: CardProps) {
  return (
    <section class={cx("card", extra)}>
      {(title || actions) && (
        <header class="card-header">
          <div>
            {title && <h2>{title}</h2>}
            {description && <p class="muted">{description}</p>}
          </div>
          {actions && <div class="row">{actions}</div>}
        </header>
      )}
      <div class={flush ? "card-flush" : "card-body"}><Boundary>{children}</Boundary></div>
      {footer && <footer class="card-footer">{footer}</footer>}
    </section>
  );
}

/** Names and values. A pair whose value is empty is left out. */
export function Facts({ items }: { items: [string, ComponentChildren][] }) {
  return (
    <dl class="facts">
      {items.map(([name, value]) => (value || value === 0) && <div key={name}><dt>{name}</dt><dd>{value}</dd></div>)}
    </dl>
  );
}

export function Stat({ label, value, hint }: { label: string; value: ComponentChildren; hint?: ComponentChildren }) {
  return (
    <div class="card stat">
      <span class="muted">{label}</span>
      <strong>{value}</strong>
      {hint && <span class="muted small">{hint}</span>}
    </div>
  );
}
