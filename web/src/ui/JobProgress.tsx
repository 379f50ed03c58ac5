import { cancelJob, type Job, type JobRunner } from "../api/job";
import { Button } from "./Button";
import { ErrorState } from "./Errors";
import { Notice } from "./Status";

/** A bar, which only shows activity until a step is done. */
export function Progress({ job }: { job: Job | undefined }) {
  const { current = 0, total = 0 } = job?.progress ?? {};
  const known = current > 0 && total > 0;
  return (
    <div class="progress" role="progressbar" aria-label="Progress" aria-valuenow={known ? current : undefined} aria-valuemax={known ? total : undefined}>
      <span style={{ width: known ? `${(100 * current) / total}%` : undefined }} />
    </div>
  );
}

/** What useJob is doing: its progress with Cancel, then its error, or `done` if that is given. */
export function JobProgress({ runner, label = "Working", done }: { runner: JobRunner; label?: string; done?: string }) {
  const { job, busy, error } = runner;
  if (error) return <ErrorState error={error} />;
  if (job?.status === "cancelled") return <Notice tone="neutral">Cancelled.</Notice>;
  if (!busy) return job && done ? <Notice tone="success">{done}</Notice> : null;
  return (
    <div class="card job">
      <div class="grow">
        <p role="status">{job?.progress?.message || `${label}…`}</p>
        <Progress job={job} />
      </div>
      <Button size="sm" disabled={!job} onClick={() => job && cancelJob(job.jobId)}>Cancel</Button>
    </div>
  );
}
