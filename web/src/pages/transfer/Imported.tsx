import type { Schemas } from "../../api";
import { Button, Diagnostics, Notice } from "../../ui";
import { planPath } from "../plan/ConfigurationTabs";

/** What an import wrote, and what became of credentials and replaced files. */
export function Imported({ result, global }: { result: Schemas["ImportResult"] | undefined; global: boolean }) {
  if (!result) return null;
  const { files, servers, credentials, kept, diagnostics } = result;
  return (
    <>
      {files?.length ? (
        <Notice tone="success" title={`Wrote ${files.join(", ")}`} action={<Button size="sm" href={planPath(global)}>Review the plan</Button>}>
          {!!servers?.length && <p>Added {servers.map(({ name, scope }) => `${name} (${scope})`).join(", ")}.</p>}
          {credentials?.map(({ server, field, secret, variable, stored }) => (
            <p key={server + field}>
              <code>{field}</code> of {server} is now <code>{secret ? `secret("${secret}")` : `env("${variable}")`}</code>.{" "}
              {stored ? "Its value is in the store." : secret ? <>Set it under <a href="/secrets">Secrets</a>.</> : "Set that variable where your clients start."}
            </p>
          ))}
          {Object.entries(kept ?? {}).map(([name, place]) => <p key={name}>The earlier {name} is kept as <code>{place}</code>.</p>)}
        </Notice>
      ) : (
        <Notice>Nothing has been written{diagnostics?.length ? "." : ", since the configuration says so already."}</Notice>
      )}
      {!!diagnostics?.length && <Notice tone="warning" title="Warnings"><Diagnostics items={diagnostics} /></Notice>}
    </>
  );
}
