import { useEffect, useRef, useState } from "preact/hooks";
import { api, ApiError, call, useJob } from "../../api";
import { Diagnostics, JobProgress, Notice, plural, toast, type Diagnostic } from "../../ui";
import type { Server } from "./state";

export const inspect = (id: string, trust: boolean) => call(api.POST("/api/v1/servers/{id}/inspect", { params: { path: { id } }, body: { trust } }));

/** Starts servers one after another, to learn their health and their tools. */
export function useCheck() {
  const runner = useJob();
  const [step, setStep] = useState("");
  const [failures, setFailures] = useState<Diagnostic[]>([]);
  const gone = useRef(false);
  useEffect(() => () => void (gone.current = true), []);

  async function run(servers: Server[]) {
    const failed: Diagnostic[] = [];
    let checked = 0;
    setFailures([]);
    for (const [index, { id, name }] of servers.entries()) {
      setStep(`Checking ${name} (${index + 1} of ${servers.length})`);
      const refusal: { error?: ApiError } = {};
      const job = await runner.start((trust) =>
        inspect(id, trust).catch((cause: unknown) => {
          refusal.error = ApiError.from(cause);
          throw cause;
        }),
      );
      const error = job ? job.status === "failed" && ApiError.from(job.error) : refusal.error?.status !== 403 && refusal.error;
      if (error) failed.push({ summary: error.message.startsWith(`${name}:`) ? error.message : `${name}: ${error.message}` });
      if (job?.status === "completed") checked++;
      if (gone.current || job?.status === "cancelled") break;
    }
    setStep("");
    setFailures(failed);
    if (checked && !failed.length) toast.success(`Checked ${plural(checked, "server")}.`);
  }

  const job = runner.job && { ...runner.job, progress: { ...runner.job.progress, message: "" } };
  const progress = step ? (
    <JobProgress runner={{ ...runner, job, busy: true, error: undefined }} label={step} />
  ) : (
    failures.length > 0 && <Notice tone="danger" title={`${plural(failures.length, "server")} failed the check`}><Diagnostics items={failures} /></Notice>
  );
  return { run, busy: step !== "", progress };
}
