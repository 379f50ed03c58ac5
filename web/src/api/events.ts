import { useEffect, useRef, useState } from "preact/hooks";
import { api, call } from "./client";

export type StreamState = "connecting" | "open" | "closed";

/**
 * Passes on each server-sent event, parsed as JSON, and reconnects for as long as the component lives.
 * A null url closes the stream. `resume` gives the address of each reconnection, for a stream with a cursor.
 */
export function useEvents<T>(
  url: string | null,
  onEvent: (data: T, name: string) => void,
  options: { names?: string[]; resume?: () => string } = {},
): StreamState {
  const [state, setState] = useState<StreamState>("connecting");
  const latest = useRef({ onEvent, ...options });
  latest.current = { onEvent, ...options };

  useEffect(() => {
    if (url === null) return;
    let source: EventSource;
    let timer: number | undefined;
    let failures = 0;
    const connect = (address: string) => {
      source = new EventSource(address);
      source.onopen = () => {
        failures = 0;
        setState("open");
      };
      source.onerror = () => {
        source.close();
        setState("connecting");
        // EventSource does not say why. This brings up the banner or the login if either is due.
        call(api.GET("/api/v1/auth/session")).catch(() => undefined);
        timer = window.setTimeout(() => connect(latest.current.resume?.() ?? url), Math.min(500 * 2 ** failures++, 5000));
      };
      for (const name of latest.current.names ?? ["message"]) {
        source.addEventListener(name, (event: MessageEvent<string>) => latest.current.onEvent(JSON.parse(event.data) as T, name));
      }
    };
    setState("connecting");
    connect(url);
    return () => {
      clearTimeout(timer);
      source.close();
    };
  }, [url]);

  return url === null ? "closed" : state;
}
