import { ExternalLink } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { api, call, useQuery, type Schemas } from "../../api";
import { Badge, Button, capitalize, Card, Code, Facts, Loaded, Notice, Page } from "../../ui";
import { titleOf, Warnings } from "./Browse";
import { Install } from "./Install";

type Way = Schemas["CatalogWay"];

const kinds: Record<string, string> = { npm: "npm package", pypi: "Python package", nuget: "NuGet package", oci: "Container image", http: "Remote", sse: "Remote over SSE" };

const kindOf = (way: Way) => kinds[way.name.replace(/-\d+$/, "")] ?? way.name;

function Lines({ items }: { items: string[] }) {
  return <ul class="catalog-lines">{items.map((item, index) => <li key={index}><code>{item}</code></li>)}</ul>;
}

function Runs({ way }: { way: Way }) {
  // The form asks about secrets in arguments.
  const notes = way.notes?.filter((note) => !note.includes("--secret-args"));
  return (
    <>
      <Code wrap label="What would run" value={way.runs ?? way.subject} />
      {way.mounts && <Notice tone="warning" title="It can ask for these mounts"><Lines items={way.mounts} /></Notice>}
      {way.flags && <Notice tone="warning" title="It can set these flags of its container"><Lines items={way.flags} /></Notice>}
      {notes?.map((note) => <Notice key={note} tone="neutral">{note}</Notice>)}
    </>
  );
}

function Refusal({ title, children }: { title: string; children: string }) {
  return (
    <Card title="Install">
      <Notice tone="warning" title={title}>{children}</Notice>
      <div class="row"><Button href="/servers/new">Add a server by hand</Button><Button href="/catalog">Look for another</Button></div>
    </Card>
  );
}

function Details({ entry }: { entry: Schemas["CatalogEntry"] }) {
  const [via, setVia] = useState<string>();
  const way = entry.ways.find((way) => way.name === via) ?? entry.ways.find((way) => !way.obstacle) ?? entry.ways[0];
  const website = entry.website && <a href={entry.website} target="_blank" rel="noopener noreferrer">{entry.website} <ExternalLink size={12} aria-hidden /></a>;
  return (
    <>
      {entry.status === "deprecated" && (
        <Notice tone="warning" title="Its publisher has deprecated it">{entry.reason && <p>{entry.reason}</p>}You can still install it, but look for a successor first.</Notice>
      )}
      <Warnings items={entry.diagnostics.filter(({ summary }) => !summary.startsWith(`${entry.id} is ${entry.status} `))} />
      <div class="columns">
        <div class="stack">
          {way && (
            <Card title="What would run" description="This is its publisher's code, which mcpform has not checked.">
              {entry.ways.length > 1 ? (
                <div class="stack-sm" role="radiogroup" aria-label="Package or remote">
                  {entry.ways.map((other) => (
                    <label key={other.name} class="catalog-way">
                      <input type="radio" name="via" checked={other === way} onChange={() => setVia(other.name)} />
                      <span class="grow">
                        <span class="row"><strong>{kindOf(other)}</strong>{other.obstacle && <Badge>Cannot be added</Badge>}</span>
                        <code class="muted">{other.subject}</code>
                      </span>
                    </label>
                  ))}
                </div>
              ) : (
                <strong>{kindOf(way)}</strong>
              )}
              {(way.runs || way.subject) && <Runs way={way} />}
            </Card>
          )}
          <Card title="About">
            <Facts items={[["Id", <code>{entry.id}</code>], ["Version", entry.version], ["Catalog", entry.catalog], ["Website", website]]} />
          </Card>
        </div>
        {entry.status === "deleted" ? (
          <Refusal title="It was deleted from the catalog">{`That is often for spam or malware, so it cannot be installed. ${entry.reason ?? ""}`}</Refusal>
        ) : !way ? (
          <Refusal title="It has no package and no remote">See its publisher's instructions, and add it by hand.</Refusal>
        ) : way.obstacle ? (
          <Refusal title="It cannot be added this way">{`${capitalize(way.obstacle)}.${entry.ways.some((other) => !other.obstacle) ? " Or choose another of its packages or remotes." : ""}`}</Refusal>
        ) : (
          <Install key={way.name} entry={entry} way={way} />
        )}
      </div>
    </>
  );
}

export function Entry({ id }: { id: string }) {
  const catalog = useLocation().query.from;
  // It is loaded once, so that what is installed is the version that was read.
  const query = useQuery((signal) => call(api.GET("/api/v1/catalog/{id}", { params: { path: { id }, query: { catalog } }, signal })), [id, catalog], { manual: true });
  const entry = query.data;
  return (
    <Page
      title={entry ? titleOf(entry) : id}
      description={entry?.description}
      meta={entry?.status && <Badge tone={entry.status === "deleted" ? "danger" : "warning"}>{capitalize(entry.status)}</Badge>}
      back={{ href: "/catalog", label: "Catalog" }}
    >
      <Loaded query={query} rows={6}>{(entry) => <Details entry={entry} />}</Loaded>
    </Page>
  );
}
