import { api, call, useQuery, type Schemas } from "../../api";
import { plural, serverPath, Stat } from "../../ui";
import { formatTokens } from "./state";

/** The context that the tools cost, by server. */
function Context({ total }: { total: number }) {
  const query = { sort: "-tokens", limit: 4, filter: JSON.stringify({ enabled: true }) };
  const costly = useQuery((signal) => call(api.GET("/api/v1/servers", { params: { query }, signal })), [total], { enabled: total > 0, manual: true });
  const top = total > 0 ? (costly.data?.items.filter((server) => server.tokens > 0) ?? []) : [];
  const rest = total - top.reduce((sum, server) => sum + server.tokens, 0);
  return (
    <div class="card stat servers-context">
      <span class="muted">Context that tools cost</span>
      <div class="servers-context-figure">
        <strong>{total ? `~${formatTokens(total)}` : "—"}</strong>
        {total > 0 && <span class="muted">tokens</span>}
        <div class="servers-bar" aria-hidden>
          {top.map(({ id, tokens }, index) => <span key={id} class={`servers-share-${index}`} style={{ flexGrow: tokens }} />)}
          {(rest > 0 || !total) && <span style={{ flexGrow: rest || 1 }} />}
        </div>
      </div>
      <div class="servers-shares muted small">
        {top.map(({ id, name, tokens }, index) => (
          <a key={id} href={serverPath(id, "tools")}><i class={`servers-share-${index}`} /><span class="truncate">{name}</span>{formatTokens(tokens)}</a>
        ))}
        {!total && "Check the servers to measure it."}
      </div>
    </div>
  );
}

export function Overview({ totals, broken }: { totals: Schemas["ServerTotals"]; broken: boolean }) {
  const { servers, running, errors, drift, unmanaged, tokens, clients } = totals;
  const health = errors ? <span class="danger">{errors} failing</span> : running ? "None failing" : "Not checked yet";
  return (
    <div class="servers-overview">
      <Stat label="Servers" value={servers.toLocaleString("en")} hint={unmanaged ? `${unmanaged} unmanaged` : `In ${plural(clients.length, "client")}`} />
      <Stat label="Healthy" value={running.toLocaleString("en")} hint={health} />
      <Stat label="To apply" value={broken ? "—" : drift.toLocaleString("en")} hint={broken ? "Not known" : drift ? "Out of sync" : "All in sync"} />
      <Context total={tokens} />
    </div>
  );
}
