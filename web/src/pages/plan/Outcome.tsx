import type { JobRunner, Schemas } from "../../api";
import { JobProgress, Notice, plural } from "../../ui";

/** An apply's or a restore's progress, and then what it did and what is left to do. */
export function Outcome({ runner, label, done }: { runner: JobRunner; label: string; done: string }) {
  if (runner.error?.code === "CONFLICT") return <Notice tone="warning" title="Nothing has been written">The plan changed after it was shown. Review the new one.</Notice>;
  if (runner.job?.status !== "completed") return <JobProgress runner={runner} label={label} />;
  const { changes, backup, restart, approve, unsetSecrets, missingCommands, left } = runner.job.result as Schemas["PlanOutcome"];
  const lacks = [unsetSecrets, missingCommands, left].some((list) => list?.length);
  return (
    <>
      <Notice tone="success" title={changes ? `${done} ${plural(changes, "change")}` : "Done"}>
        {backup && <p>To go back, restore backup <code>{backup}</code>.</p>}
        {!!restart?.length && <p>Restart {restart.join(", ")} to load the changes.</p>}
        {Object.entries(approve ?? {}).map(([client, names]) => <p key={client}>{client} will ask for your approval of {names.join(", ")}.</p>)}
      </Notice>
      {lacks && (
        <Notice tone="warning" title="Still to do">
          <ul class="plan-steps">
            {unsetSecrets?.map((name) => <li key={name}>The store has no secret <code>{name}</code>. Set it under <a href="/secrets">Secrets</a>.</li>)}
            {missingCommands?.map((name) => <li key={name}><code>{name}</code> is not installed, or not on PATH. The servers that need it will not start.</li>)}
            {left?.map((problem) => <li key={problem}>Left over: {problem}. The next apply tries again.</li>)}
          </ul>
        </Notice>
      )}
    </>
  );
}
