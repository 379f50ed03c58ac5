import type { Schemas } from "../../api";
import { capitalize, Card, Facts, formatDuration, Notice, Time } from "../../ui";
import { MarkIcon, markOf } from "../servers/ClientGrid";
import { formatTokens, hasDrifted, PlanButton, Problems, useClients } from "../servers/state";

type Detail = Schemas["ServerDetail"];

const effects: Record<string, string | undefined> = { create: "add it to", update: "change it in", delete: "take it out of" };

/** What needs the user's attention, whatever the tab. A job that has just failed says why by itself. */
export function Notices({ server, failed }: { server: Detail; failed: boolean }) {
  const { pending, health, status, statusReason, enabled, problems } = server;
  const drifted = hasDrifted(server);
  const lines = pending
    .filter(({ cause }) => !drifted || cause === "drift")
    .map(({ action, target, fields }) => `${effects[action] ?? `${action} it in`} ${target}${action === "update" && fields.length ? ` (${fields.join(", ")})` : ""}`);
  return (
    <>
      <Problems problems={problems} />
      {enabled && status === "error" && !failed && <Notice tone="danger" title={statusReason || health?.reason || "It does not work"}>{health?.advice}</Notice>}
      {pending.length > 0 && (
        <Notice tone={drifted ? "warning" : "info"} title={drifted ? "It was changed outside mcpform" : "Changes wait to be applied"} action={<PlanButton />}>
          An apply will {lines.join("; ")}.
        </Notice>
      )}
    </>
  );
}

export function Summary({ server }: { server: Detail }) {
  const { provider, scope, source, image, version, health, tokens, updatedAt, clientStates } = server;
  const clients = useClients();
  return (
    <div class="stack">
      <Card title="About">
        <Facts
          items={[
            ["Provider", provider],
            ["Scope", capitalize(scope)],
            ["Source", source && <code>{source.file}:{source.line}</code>],
            ["Module", source?.module],
            ["Image", image && <code>{image}</code>],
            ["Version", version],
            ["Context", tokens > 0 && `~${formatTokens(tokens)} tokens`],
            ["Starts in", health?.state === "active" && formatDuration(health.startupMs)],
            ["Checked", health ? <Time value={health.checkedAt} /> : "Never"],
            ["Updated", <Time value={updatedAt} />],
          ]}
        />
      </Card>
      <Card title="Clients">
        {!clientStates.length && <p class="muted">No client has it.</p>}
        {clientStates.map((cell) => (
          <div key={cell.client + cell.target} class="server-client">
            <MarkIcon mark={markOf(server, cell)} />
            <div class="grow">
              <strong>{clients.title(cell.client)}</strong>
              <p class="small muted" title={cell.reason}>{markOf(server, cell)[2]}</p>
              <code class="muted">{cell.target}</code>
            </div>
          </div>
        ))}
      </Card>
    </div>
  );
}
