import { ArrowRight, Box, Globe, Network, Puzzle, Terminal, type LucideIcon } from "lucide-preact";
import { api, call, useQuery, type Schemas } from "../../api";
import { Badge, Button, Diagnostics, Notice, type Tone } from "../../ui";
import "./servers.css";

export type Server = Omit<Schemas["ServerSummary"], "$schema">;

export const scopes = [
  { value: "project", label: "Project", hint: "Committed, for the whole team." },
  { value: "local", label: "Local", hint: "Only you, in this project." },
  { value: "user", label: "User", hint: "Only you, in every project." },
] as const;

export const formatTokens = (tokens: number) => (tokens < 1000 ? String(tokens) : `${(tokens / 1000).toFixed(1)}k`);

export const hasDrifted = (server: Server) => server.pending.some((change) => change.cause === "drift");

/** Whether some client's file has an entry for it, which is what a check starts. */
export const isApplied = (server: Server) => server.clientStates.some(({ state }) => state !== "missing");

export function useClients() {
  const query = useQuery((signal) => call(api.GET("/api/v1/clients", { signal })), [], { manual: true });
  const items = query.data?.items ?? [];
  return { query, items, title: (name: string) => items.find((client) => client.name === name)?.title ?? name };
}

const providerIcons: Record<string, LucideIcon> = { stdio: Terminal, http: Globe, docker: Box, gateway: Network };

export function ProviderIcon({ provider }: { provider: string }) {
  const Icon = providerIcons[provider] ?? Puzzle;
  return <span class="servers-icon" role="img" aria-label={provider} title={provider}><Icon size={16} aria-hidden /></span>;
}

function stateOf({ enabled, status, service, health }: Server): [Tone, string] {
  if (!enabled) return ["neutral", "Disabled"];
  if (health?.state === "needs-login") return ["warning", "Needs login"];
  if (status === "error") return ["danger", "Error"];
  if (status === "running") return ["success", service ? "Running" : "Healthy"];
  return ["neutral", service || health ? "Stopped" : "Not checked"];
}

export function StateBadge({ server }: { server: Server }) {
  const [tone, label] = stateOf(server);
  return <Badge dot tone={tone} title={server.statusReason}>{label}</Badge>;
}

export function SyncBadge({ server }: { server: Server }) {
  const title = server.pending.map(({ action, target }) => `${action} ${target}`).join("\n");
  if (hasDrifted(server)) return <Badge tone="warning" title={title}>Drifted</Badge>;
  if (server.drift) return <Badge tone="info" title={title}>Pending</Badge>;
  if (!server.managed) return <Badge title="Only a client's file has it">Unmanaged</Badge>;
  return <span class="muted small nowrap">In sync</span>;
}

export function PlanButton() {
  return <Button size="sm" href="/plan">Review plan<ArrowRight size={14} aria-hidden /></Button>;
}

/** Errors and warnings of the configuration, each with its file and line. */
export function Problems({ problems, only }: { problems: Schemas["ServerProblem"][]; only?: "error" | "warning" }) {
  const list = (severity: string) =>
    problems.filter((problem) => problem.severity === severity && (only ?? severity) === severity).map(({ message, advice, file, line }) => ({ summary: message, detail: advice, file, line }));
  const [errors, warnings] = [list("error"), list("warning")];
  return (
    <>
      {errors.length > 0 && (
        <Notice tone="danger" title="The configuration cannot be planned">
          <Diagnostics items={errors} />
          <p class="muted">This page updates once that is mended.</p>
        </Notice>
      )}
      {warnings.length > 0 && <Notice tone={only ? "neutral" : "warning"}><Diagnostics items={warnings} /></Notice>}
    </>
  );
}
