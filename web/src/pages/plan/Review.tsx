import { Check, CircleCheck, FileDiff } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api, call, useJob, useQuery, type JobRunner, type Schemas } from "../../api";
import { Button, Card, Empty, ErrorState, Notice, plural, Skeleton } from "../../ui";
import { Changes, tally } from "./Changes";
import { planPath } from "./ConfigurationTabs";
import { Outcome } from "./Outcome";
import { advises, Remarks, SkipButtons } from "./Remarks";

type Plan = Schemas["PlanReview"];

/** Whether a value has stayed for a moment. The click that brings the window forward also loads a new plan, and must not approve it. */
function useSettled(value: string) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 1200);
    return () => clearTimeout(timer);
  }, [value]);
  return settled === value;
}

function Proposal({ plan, runner, onApply }: { plan: Plan; runner: JobRunner; onApply: () => void }) {
  const { changes, unseen } = plan;
  const settled = useSettled(plan.digest);
  if (!plan.configured) {
    const actions = <><Button variant="primary" href="/servers/new">Add a server</Button><Button href="/transfer">Import</Button></>;
    return <Card><Empty icon={FileDiff} title="There is no such configuration yet" action={actions}>Add a server, or import those that your clients have already.</Empty></Card>;
  }
  if (changes.length + unseen.length === 0) {
    return <Card><Empty icon={CircleCheck} title="No changes">Your clients' files match the configuration.</Empty></Card>;
  }
  const summary = [tally(changes), unseen.length > 0 && `${unseen.length} to accept`].filter(Boolean).join(", ");
  return (
    <div class="stack">
      <Changes changes={changes} />
      {unseen.length > 0 && <Notice tone="warning" title="You have not accepted these entries yet">They run with your permissions, and get the secrets that they name. Going on accepts them.</Notice>}
      <Changes changes={unseen} unseen />
      {changes.some((change) => change.launcher && change.scope === "project") && <p class="muted small">Teammates will need mcpform on their PATH, since project entries start it.</p>}
      <div class="card plan-bar">
        <div>
          <strong>{summary}</strong>
          <p class="muted small">Nothing has been written. A backup is made first.</p>
        </div>
        <Button variant="primary" icon={Check} busy={runner.busy} disabled={!!plan.refusal?.length || (!settled && !runner.busy)} onClick={onApply}>{changes.length > 0 ? "Apply" : "Accept"}</Button>
      </div>
    </div>
  );
}

/** Points to the global configuration's changes, unless that is the plan on show. */
function GlobalChanges({ besides }: { besides: string | undefined }) {
  const { data } = useQuery((signal) => call(api.GET("/api/v1/plan", { params: { query: { global: true } }, signal })));
  if (!data?.changes.length || data.digest === besides) return null;
  return <Notice action={<Button size="sm" href={planPath(true)}>Review it</Button>}>Your global configuration has a plan of its own: {tally(data.changes)}.</Notice>;
}

/** One configuration's plan, with Apply. */
export function Review({ global }: { global: boolean }) {
  const [skipProvider, setSkipped] = useState<string[]>([]);
  const [adopt, setAdopt] = useState<string[]>([]);
  const choice = { global, skipProvider, adopt };
  const { data: plan, error, loading, refetch } = useQuery((signal) => call(api.GET("/api/v1/plan", { params: { query: choice }, signal })), [skipProvider, adopt]);
  const runner = useJob();
  const top = useRef<HTMLDivElement>(null);
  // An outcome is old news once there is something to apply again.
  const pending = !!plan && plan.changes.length + plan.unseen.length > 0;
  useEffect(() => {
    if (pending && runner.job?.status === "completed") runner.reset();
  }, [pending]);

  async function apply(digest: string) {
    top.current?.scrollIntoView({ block: "nearest" });
    const job = await runner.start(() => call(api.POST("/api/v1/apply", { body: { ...choice, digest } })));
    if (job?.status === "completed" && adopt.length > 0) setAdopt([]);
  }
  const foreign = plan?.unmanaged.filter((entry) => !entry.owner) ?? [];
  return (
    <>
      <div ref={top} class="plan-top" />
      <Outcome runner={runner} label="Applying" done="Applied" />
      {!global && !loading && <GlobalChanges besides={plan?.digest} />}
      {skipProvider.length > 0 && <Notice action={<Button size="sm" onClick={() => setSkipped([])}>Plan everything</Button>}>This plan leaves out the provider {skipProvider.join(" and ")}.</Notice>}
      {adopt.length > 0 && <Notice action={<Button size="sm" onClick={() => setAdopt([])}>Undo</Button>}>This plan takes over the entries that have a declared server's name.</Notice>}
      {loading || (!plan && !error) ? (
        <Skeleton />
      ) : (error && error.code !== "DISCONNECTED") || !plan ? (
        <>
          <ErrorState error={error} retry={refetch} />
          <div class="row">
            <SkipButtons error={error} onSkip={(provider) => setSkipped([...skipProvider, provider])} />
            {advises(error, "--adopt") && <Button onClick={() => setAdopt(["*"])}>Plan to take them over</Button>}
          </div>
        </>
      ) : (
        <>
          <Remarks plan={plan} />
          <Proposal plan={plan} runner={runner} onApply={() => apply(plan.digest)} />
          {foreign.length > 0 && (
            <p class="muted small">
              {plural(foreign.length, "unmanaged server is", "unmanaged servers are")} left alone: {foreign.slice(0, 8).map((entry) => entry.server).join(", ")}
              {foreign.length > 8 && " and more"}. <a href="/transfer">Import</a>
            </p>
          )}
        </>
      )}
    </>
  );
}
