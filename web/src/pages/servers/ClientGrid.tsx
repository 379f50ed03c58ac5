import { Ban, Check, CircleAlert, Clock, EyeOff, Minus, Pencil, Plus, TriangleAlert, type LucideIcon } from "lucide-preact";
import type { Schemas } from "../../api";
import type { Column, Tone } from "../../ui";
import type { Server } from "./state";

type Cell = Schemas["ServerClientState"];
type Mark = [LucideIcon, Tone, string];

const marks = {
  active: [Check, "success", "Active"],
  create: [Plus, "info", "To be added"],
  update: [Pencil, "info", "To be changed"],
  delete: [Minus, "info", "To be removed"],
  drift: [TriangleAlert, "warning", "Drifted"],
  pending: [Clock, "neutral", "Awaits approval in the client"],
  disabled: [Ban, "neutral", "Off in the client"],
  rejected: [Ban, "neutral", "Rejected in the client"],
  hidden: [EyeOff, "neutral", "Hidden by another entry"],
  missing: [Minus, "neutral", "Not applied"],
  invalid: [CircleAlert, "danger", "Invalid"],
} satisfies Record<string, Mark>;

export function markOf(server: Server, cell: Cell): Mark {
  const known: Record<string, Mark | undefined> = marks;
  if (server.pending.some(({ cause, target }) => cause === "drift" && target === cell.target)) return marks.drift;
  return known[cell.action ?? ""] ?? known[cell.state] ?? [CircleAlert, "neutral", cell.state];
}

export function MarkIcon({ mark: [Icon, tone] }: { mark: Mark }) {
  return <span class={`servers-mark tone-${tone}`}><Icon size={12} strokeWidth={2.5} aria-hidden /></span>;
}

/** One column for each client. */
export function clientColumns(clients: string[], title: (name: string) => string): Column<Server>[] {
  return clients.map((client) => ({
    header: title(client),
    align: "center",
    cell(server) {
      const cell = server.clientStates.find((state) => state.client === client);
      if (!cell) return <span class="servers-none" role="img" aria-label="Not there" />;
      const mark = markOf(server, cell);
      return <span role="img" aria-label={mark[2]} title={[mark[2], cell.reason, cell.target].filter(Boolean).join("\n")}><MarkIcon mark={mark} /></span>;
    },
  }));
}

/** Explains the marks that these servers have. */
export function Legend({ servers }: { servers: Server[] }) {
  const used = new Map(servers.flatMap((server) => server.clientStates.map((cell) => markOf(server, cell))).map((mark) => [mark[2], mark]));
  if (!used.size) return null;
  return (
    <ul class="servers-legend" aria-label="What the marks mean">
      {[...used].map(([label, mark]) => <li key={label}><MarkIcon mark={mark} />{label}</li>)}
    </ul>
  );
}
