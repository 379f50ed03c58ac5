import { Hand, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, useAction } from "../../api";
import { Badge, Button, capitalize, Card, Dialog, ErrorState, Field, Input, Select } from "../../ui";
import type { Proxy } from "./feed";
import { directions, listed, type Direction } from "./text";

function RuleDialog({ proxy, onClose }: { proxy: Proxy; onClose: () => void }) {
  const [methods, setMethods] = useState(proxy.intercept?.methods?.join(", ") ?? "");
  const [tools, setTools] = useState(proxy.intercept?.tools?.join(", ") ?? "");
  const [direction, setDirection] = useState<string>(proxy.intercept?.direction ?? "");
  const hold = useAction(async () => {
    const body = { proxies: [proxy.id], methods: listed(methods, ","), tools: listed(tools, ","), direction: (direction || undefined) as Direction | undefined };
    await call(api.POST("/api/v1/traffic/live/intercept", { body }));
    onClose();
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant="primary" busy={hold.busy}>Hold messages</Button>
    </>
  );
  return (
    <Dialog title={`Intercept ${proxy.server}`} onClose={onClose} onSubmit={() => hold.run()} footer={footer}>
      <p class="muted">A message is held if it matches one of the tools or methods. With neither, every message is. The rule stays when you leave this page.</p>
      <ErrorState error={hold.error} />
      <Field label="Tools" hint="Separate them with commas. A name may end in *."><Input mono placeholder="write_file, delete_*" value={tools} onValue={setTools} /></Field>
      <Field label="Methods"><Input mono placeholder="resources/read" value={methods} onValue={setMethods} /></Field>
      <Field label="Direction" hint="In both directions a call is held twice: its request, and then its response."><Select options={directions} value={direction} onValue={setDirection} /></Field>
    </Dialog>
  );
}

export function Proxies({ proxies }: { proxies: Proxy[] }) {
  const [chosen, setChosen] = useState<Proxy>();
  const pass = useAction(({ id }: Proxy) => call(api.POST("/api/v1/traffic/live/passthrough", { body: { proxies: [id] } })));
  return (
    <Card flush title="Running proxies">
      <ErrorState error={pass.error} />
      <ul class="traffic-list" aria-label="Running proxies">
        {proxies.map((proxy) => (
          <li key={proxy.id} class="traffic-item traffic-head">
            <div class="traffic-side">
              <span class="traffic-line">
                <strong class="truncate">{proxy.server}</strong>
                <Badge dot tone={proxy.intercept ? "warning" : proxy.watchOnly ? "neutral" : "success"}>{proxy.intercept ? "Intercepting" : capitalize(proxy.mode)}</Badge>
              </span>
              <span class="small muted">{proxy.id} · pid {proxy.pid}{proxy.intercept && ` · ${proxy.mode}`}{proxy.watchOnly && " · only mcpform proxy can hold messages"}</span>
            </div>
            {!proxy.watchOnly && (
              <div class="row">
                {proxy.intercept && <Button size="sm" icon={Play} title="Forwards all that is held" busy={pass.busy} onClick={() => pass.run(proxy)}>Stop intercepting</Button>}
                <Button size="sm" icon={Hand} onClick={() => setChosen(proxy)}>{proxy.intercept ? "Change the rule" : "Intercept"}</Button>
              </div>
            )}
          </li>
        ))}
      </ul>
      {chosen && <RuleDialog proxy={chosen} onClose={() => setChosen(undefined)} />}
    </Card>
  );
}
