import { RotateCw } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { ApiError } from "../api/client";
import type { Query } from "../api/query";
import { Button } from "./Button";
import { sentence } from "./format";
import { Notice, Skeleton } from "./Status";

export interface Diagnostic {
  summary?: string;
  detail?: string;
  file?: string;
  line?: number;
  excerpt?: string;
}

const advice: Record<string, string> = {
  DISCONNECTED: "Check that mcpform ui is still running. This page reconnects by itself.",
  RATE_LIMIT_EXCEEDED: "Wait a moment, then try again.",
  RESOURCE_NOT_FOUND: "It may have been renamed or removed.",
  DOCKER_ERROR: "Check that Docker is running, then try again.",
  BITWARDEN_ERROR: "Check that Bitwarden is unlocked, then try again.",
  PAGE_ERROR: "The rest of the console still works. Try again, or reload the page.",
};

export function Diagnostics({ items }: { items: Diagnostic[] }) {
  return (
    <ul class="diagnostics">
      {items.map(({ summary, detail, file, line, excerpt }, index) => (
        <li key={index}>
          {file && <code>{file}{line ? `:${line}` : ""}</code>} {file ? summary : sentence(summary ?? "")}
          {excerpt && <pre>{excerpt}</pre>}
          {detail && <p>{detail}</p>}
        </li>
      ))}
    </ul>
  );
}

/** What went wrong, where, and what to do. It shows nothing without an error. */
export function ErrorState({ error: cause, retry }: { error: unknown; retry?: () => void }) {
  if (!cause) return null;
  const error = ApiError.from(cause);
  const diagnostics = (error.details as { diagnostics?: Diagnostic[] } | undefined)?.diagnostics ?? [];
  const only = diagnostics.length === 1 ? diagnostics[0] : undefined;
  const title = diagnostics.length > 1 ? `There are ${diagnostics.length} problems` : sentence(only?.summary ?? error.message);
  return (
    <Notice tone="danger" title={title} action={retry && <Button size="sm" icon={RotateCw} onClick={() => retry()}>Try again</Button>}>
      {diagnostics.length > 0 && <Diagnostics items={only ? [{ ...only, summary: "" }] : diagnostics} />}
      {!diagnostics.some((item) => item.detail) && <p>{advice[error.code]}</p>}
      {error.status >= 500 && error.requestId && <p class="small">Request <code>{error.requestId}</code> in the console's log.</p>}
    </Notice>
  );
}

/** Keeps a fault in its children from blanking the page. Page, Card, Tabs and Dialog have one. */
export function Boundary({ children }: { children: ComponentChildren }) {
  const [fault, reset] = useErrorBoundary((cause) => console.error(cause)) as [unknown, () => void];
  if (!fault) return <>{children}</>;
  return <ErrorState error={new ApiError(`This part could not be shown: ${ApiError.from(fault).message}`, "PAGE_ERROR")} retry={reset} />;
}

/** A query's skeleton, error or data. Old data stays under an error; a lost connection has its own banner. */
export function Loaded<T>({ query, rows, children }: { query: Query<T>; rows?: number; children: (data: T) => ComponentChildren }) {
  const { data, error, refetch } = query;
  if (data === undefined) return error ? <ErrorState error={error} retry={refetch} /> : <Skeleton rows={rows} />;
  return (
    <>
      {error?.code !== "DISCONNECTED" && <ErrorState error={error} retry={refetch} />}
      {children(data)}
    </>
  );
}
