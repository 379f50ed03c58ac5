import { Network, Play, Square } from "lucide-preact";
import { api, call, useJob, useQuery, type Schemas } from "../../api";
import { Badge, Button, Card, Code, CopyButton, Diagnostics, Empty, Facts, JobProgress, Loaded, Notice, Page, serverPath, StatusBadge } from "../../ui";
import { planPath } from "../plan/ConfigurationTabs";

const example = `server "gateway" "tools" {
  servers = ["github-official", "filesystem"]
  config  = { filesystem = { paths = [path.project] } }
  secrets = { "github.personal_access_token" = secret("github") }
}`;

function None() {
  return (
    <Card>
      <Empty icon={Network} title="No gateway is declared">
        A gateway puts several servers of Docker's catalog behind one entry. It needs Docker with its MCP Toolkit.
      </Empty>
      <p><strong>1.</strong> Add a block like this to <code>mcpform.hcl</code>.</p>
      <Code label="Example" value={example} />
      <p><strong>2.</strong> Run <code>mcpform lock</code>, which pins the catalog's entries.</p>
      <p><strong>3.</strong> <a href="/plan">Apply the plan</a>, and start the gateway here if a program needs its URL.</p>
    </Card>
  );
}

function One({ gateway }: { gateway: Schemas["GatewayState"] }) {
  const { id, name, scope, status, applied, global, profile, servers, port, url, tokenFile } = gateway;
  const runner = useJob();
  const running = status === "running";
  const toggle = () => runner.start(() => call(api.POST(running ? "/api/v1/gateway/stop" : "/api/v1/gateway/start", { body: { id } })));
  const actions = (
    <>
      {applied ? <StatusBadge status={status} /> : <Badge dot tone="warning">Not applied</Badge>}
      {applied && <Button href={serverPath(id, "logs")}>Logs</Button>}
      <Button variant={running ? "default" : "primary"} icon={running ? Square : Play} busy={runner.busy} disabled={!applied} onClick={toggle}>{running ? "Stop" : "Start"}</Button>
    </>
  );
  return (
    <Card title={name} description={`${scope} scope`} actions={actions}>
      {!applied && <Notice tone="warning" action={<Button size="sm" href={planPath(global)}>Review the plan</Button>}>Docker gets this profile when you apply. Then it can be started.</Notice>}
      <JobProgress runner={runner} />
      <Facts
        items={[
          ["Profile", <code key="profile">{profile}</code>],
          ["Servers", servers.length ? <div key="servers" class="row">{servers.map((server) => <Badge key={server}>{server}</Badge>)}</div> : "None"],
          ["Port", !url && port],
          ["URL", url && <div key="url" class="row"><code>{url}</code><CopyButton text={url} label="Copy the URL" /></div>],
          ["Token", tokenFile && <span key="token" class="plan-path">The URL takes the bearer token in <code>{tokenFile}</code></span>],
        ]}
      />
    </Card>
  );
}

export default function Gateway() {
  const query = useQuery((signal) => call(api.GET("/api/v1/gateway", { signal })), [], { interval: 5000 });
  return (
    <Page title="Gateway" description="Docker's MCP gateway as a service on this machine, for programs that want a URL. Clients start their own.">
      <Loaded query={query}>
        {({ gateways, diagnostics }) => (
          <>
            {!!diagnostics?.length && <Notice tone="danger" title="The configuration has mistakes, so only applied gateways are listed"><Diagnostics items={diagnostics} /></Notice>}
            {gateways.map((gateway) => <One key={gateway.id} gateway={gateway} />)}
            {!gateways.length && !diagnostics?.length && <None />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
