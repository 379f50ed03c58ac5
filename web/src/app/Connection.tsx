import { useEffect } from "preact/hooks";
import { online } from "../api/client";
import { useStore } from "../store";

/** The banner of a lost connection, which asks for the console's health until that answers. */
export function Connection() {
  const up = useStore(online);
  useEffect(() => {
    if (up) return;
    const timer = setInterval(() => {
      fetch("/api/health", { signal: AbortSignal.timeout(3000) }).then((response) => response.ok && online.set(true), () => undefined);
    }, 1000);
    return () => clearInterval(timer);
  }, [up]);
  if (up) return null;
  return (
    <div class="connection tone-warning" role="alert">
      <span class="spinner" />
      <span><strong>Connection lost.</strong> Reconnecting… Check that <code>mcpform ui</code> is still running.</span>
    </div>
  );
}
