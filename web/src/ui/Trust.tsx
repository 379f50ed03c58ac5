import { ApiError, type Schemas } from "../api/client";
import { confirm } from "./Dialog";
import { Card, Facts } from "./Page";
import { Badge, Notice } from "./Status";

/** Spells out the characters that would hide or reorder what is shown. */
const exact = (value: unknown) => JSON.stringify(value ?? null).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);

function Entry({ entry: { server, scope, target, fields, secrets, risks, launcher } }: { entry: Schemas["Launch"] }) {
  return (
    <Card title={server} description={target} actions={<Badge>{scope}</Badge>}>
      <Facts items={fields.map(({ path, after }) => [path, <code>{exact(after)}</code>])} />
      {launcher && <p class="small muted">Through the launcher: {launcher}</p>}
      {risks?.map((risk) => <Notice key={risk} tone="warning">{risk}</Notice>)}
      {secrets && <Notice tone="warning" title="It gets these secrets">{secrets.join(", ")}</Notice>}
    </Card>
  );
}

/** Sends a request. If it would start entries that the user has not accepted, shows them, asks, and sends it again. */
export async function withTrust<T>(request: (trust: boolean) => Promise<T>): Promise<T | undefined> {
  try {
    return await request(false);
  } catch (cause) {
    const entries = cause instanceof ApiError && cause.status === 403 && (cause.details as Schemas["ProblemDetails"] | undefined)?.entries;
    if (!entries) throw cause;
    const body = (
      <>
        <p>These entries come from the project, and would run on your machine as you. Trust them this once, or accept them with <code>mcpform allow</code>.</p>
        {entries.map((entry, index) => <Entry key={index} entry={entry} />)}
      </>
    );
    return (await confirm({ title: "Trust this project's servers?", body, action: "Trust and continue", wide: true })) ? request(true) : undefined;
  }
}
