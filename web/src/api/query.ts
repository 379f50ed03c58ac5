import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { Store } from "../store";
import { ApiError, online } from "./client";

const revision = new Store(0);

/** Has every query on the page load again. Actions and jobs call it as they end. */
export function refresh() {
  revision.set(revision.value + 1);
}

online.subscribe((up) => up && refresh());

export interface Query<T> {
  /** The last answer. It stays while the next loads, and when that fails. */
  data: T | undefined;
  error: ApiError | undefined;
  /** Nothing has come yet for these dependencies. */
  loading: boolean;
  refetch: () => void;
}

export interface QueryOptions {
  /** Milliseconds from one answer to the next request, while the tab is visible. */
  interval?: number | false;
  enabled?: boolean;
  /** Load only when the dependencies change, or on refetch. */
  manual?: boolean;
}

/** Loads data, and again when deps change, the window gets the focus, the connection returns, or on refresh(). */
export function useQuery<T>(load: (signal: AbortSignal) => Promise<T>, deps: unknown[] = [], options: QueryOptions = {}): Query<T> {
  const { interval, enabled = true, manual = false } = options;
  const [state, setState] = useState<Omit<Query<T>, "refetch">>({ data: undefined, error: undefined, loading: enabled });
  const latest = useRef(load);
  latest.current = load;
  const running = useRef<AbortController>();

  const refetch = useCallback(() => {
    running.current?.abort();
    const { signal } = (running.current = new AbortController());
    latest.current(signal).then(
      (data) => signal.aborted || setState({ data, error: undefined, loading: false }),
      (cause: unknown) => signal.aborted || setState(({ data }) => ({ data, error: ApiError.from(cause), loading: false })),
    );
  }, []);

  useEffect(() => {
    setState(({ data }) => ({ data, error: undefined, loading: enabled }));
    if (!enabled) return;
    refetch();
    return () => running.current?.abort();
  }, [enabled, ...deps]);

  useEffect(() => {
    if (!enabled || manual) return;
    const stop = revision.subscribe(refetch);
    addEventListener("focus", refetch);
    return () => {
      stop();
      removeEventListener("focus", refetch);
    };
  }, [enabled, manual]);

  useEffect(() => {
    if (!enabled || !interval || state.loading) return;
    const timer = setInterval(() => {
      if (document.hidden || !online.value) return;
      clearInterval(timer); // The answer sets the next one, so a slow request is never overtaken.
      refetch();
    }, interval);
    return () => clearInterval(timer);
  }, [enabled, interval, state]);

  return { ...state, refetch };
}

export interface Action<A extends unknown[], T> {
  /** Never rejects: it gives undefined, and sets error. */
  run: (...args: A) => Promise<T | undefined>;
  busy: boolean;
  error: ApiError | undefined;
  reset: () => void;
}

/** A request that changes something. The page's queries load again when it succeeds. */
export function useAction<A extends unknown[], T>(act: (...args: A) => Promise<T>): Action<A, T> {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<ApiError>();
  async function run(...args: A) {
    setBusy(true);
    setError(undefined);
    try {
      const result = await act(...args);
      refresh();
      return result;
    } catch (cause) {
      setError(ApiError.from(cause));
      return undefined;
    } finally {
      setBusy(false);
    }
  }
  return { run, busy, error, reset: () => setError(undefined) };
}
