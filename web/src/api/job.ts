import { useEffect, useRef, useState } from "preact/hooks";
import { toast } from "../ui/Toast";
import { withTrust } from "../ui/Trust";
import { api, ApiError, call, type Schemas } from "./client";
import { refresh } from "./query";

export type Job = Schemas["Job"];

export const isActive = (job: Job) => job.status === "pending" || job.status === "running";

export async function cancelJob(id: string) {
  await call(api.DELETE("/api/v1/jobs/{id}", { params: { path: { id } } })).catch(toast.error);
  refresh();
}

/** Reports a job until it ends, through lost connections. It gives undefined if the signal comes first. */
async function follow(id: string, signal: AbortSignal, report: (job: Job) => void) {
  for (let wait = 50; !signal.aborted; wait = Math.min(wait * 1.5, 750)) {
    try {
      const job = await call(api.GET("/api/v1/jobs/{id}", { params: { path: { id } } }));
      report(job);
      if (!isActive(job)) return job;
    } catch (cause) {
      if (!["DISCONNECTED", "RATE_LIMIT_EXCEEDED"].includes(ApiError.from(cause).code)) throw cause;
    }
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
  return undefined;
}

export interface JobRunner {
  /**
   * Sends a request that answers with a job, and follows the job to its end. If the request wants trust, the user
   * is asked and it is sent again. Never rejects: it gives undefined if no job ran.
   */
  start: (request: (trust: boolean) => Promise<{ jobId: string }>) => Promise<Job | undefined>;
  job: Job | undefined;
  busy: boolean;
  /** Why the request was refused, or the job failed. */
  error: ApiError | undefined;
  reset: () => void;
}

export function useJob(): JobRunner {
  const [state, setState] = useState<{ job?: Job; busy?: boolean; error?: ApiError }>({});
  const current = useRef<AbortController>();
  useEffect(() => () => current.current?.abort(), []);

  const start: JobRunner["start"] = async (request) => {
    current.current?.abort();
    const { signal } = (current.current = new AbortController());
    const show = (next: typeof state) => void (signal.aborted || setState(next));
    show({ busy: true });
    try {
      const accepted = await withTrust(request);
      const job = accepted && (await follow(accepted.jobId, signal, (job) => show({ job, busy: true })));
      show({ job, error: job?.status === "failed" ? ApiError.from(job.error) : undefined });
      return job;
    } catch (cause) {
      show({ error: ApiError.from(cause) });
      return undefined;
    } finally {
      refresh();
    }
  };
  return { start, job: state.job, busy: state.busy ?? false, error: state.error, reset: () => setState({}) };
}
