import type { ApiError, Schemas } from "../../api";
import { Button, Diagnostics, Notice, type Diagnostic } from "../../ui";

/** What has to be read before a plan's changes. */
export function Remarks({ plan }: { plan: Schemas["PlanReview"] }) {
  const { refusal, diagnostics, waiting, replaced } = plan;
  const warnings = diagnostics.filter((item) => item.severity === "warning");
  const violations = diagnostics.filter((item) => item.severity === "error");
  return (
    <>
      {violations.length > 0 ? (
        <Notice tone="danger" title="This cannot be applied, since the policy forbids it"><Diagnostics items={violations} /></Notice>
      ) : (
        !!refusal?.length && <Notice tone="danger" title="This cannot be applied yet"><Diagnostics items={refusal} /></Notice>
      )}
      {warnings.length > 0 && <Notice tone="warning" title="Warnings"><Diagnostics items={warnings} /></Notice>}
      {replaced?.map((file) => <Notice key={file} tone="warning"><code>{file}</code> is put back whole, so everything else that has changed in it since goes back too.</Notice>)}
      {!!waiting?.length && <Notice title="Left as they are, since their provider is skipped">{waiting.map(({ server, scope }) => `${server} (${scope})`).join(", ")}</Notice>}
    </>
  );
}

/** Whether an error's advice is to pass a flag, for which a page offers a button. */
export function advises(error: ApiError | undefined, flag: string) {
  const { diagnostics = [] } = (error?.details ?? {}) as { diagnostics?: Diagnostic[] };
  return diagnostics.some((item) => item.detail?.includes(flag));
}

/** Offers to leave out the provider that an error is about. */
export function SkipButtons({ error, onSkip }: { error: ApiError | undefined; onSkip: (provider: string) => void }) {
  const offered = Object.entries({ docker: "Leave out Docker's servers", gateway: "Leave out the gateways" });
  return <>{offered.map(([provider, label]) => advises(error, `--skip-provider ${provider}`) && <Button key={provider} onClick={() => onSkip(provider)}>{label}</Button>)}</>;
}
