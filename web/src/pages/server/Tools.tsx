import { Wrench } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Schemas } from "../../api";
import { Button, Card, Checkbox, Empty, Notice, SearchBox, Table } from "../../ui";
import { formatTokens, isApplied } from "../servers/state";
import type { Draft } from "./draft";
import { newRow } from "./edits";

type Detail = Schemas["ServerDetail"];

function ToolList({ server: { tools }, draft }: { server: Detail; draft: Draft }) {
  const [search, setSearch] = useState("");
  const setting = draft.setting("tools");
  const rows = draft.rows("tools");
  const computed = rows?.some(({ value }) => value.kind !== "text" || value.masked) && "The list of tools holds an expression.";
  const locked = (!draft.revision && "Tools can be chosen only for a server that the configuration declares.") || draft.readOnly || setting?.readOnly || computed;
  const listed = rows?.map(({ value }) => value.text);
  const on = tools.filter(({ name, enabled }) => (locked ? enabled : (listed?.includes(name) ?? true)));

  function toggle(name: string, checked: boolean) {
    const before = listed ?? tools.map((tool) => tool.name);
    const next = checked ? [...before, name] : before.filter((other) => other !== name);
    const saved = draft.saved("tools");
    const original = saved?.map(({ value }) => value.text) ?? tools.map((tool) => tool.name);
    const undone = next.length === original.length && original.every((name) => next.includes(name));
    draft.set("tools", "list", undone ? saved : next.map((name) => newRow(name)));
  }

  const shown = tools.filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(search.toLowerCase()));
  const cost = on.reduce((sum, { tokens }) => sum + tokens, 0);
  const actions = (
    <>
      {tools.length > 8 && <SearchBox label="Search tools" value={search} onValue={setSearch} />}
      {!locked && listed && <Button onClick={() => draft.set("tools", "list", null)}>Allow all</Button>}
    </>
  );
  const description = `${on.length} of ${tools.length} on, at about ${formatTokens(cost)} tokens.${listed ? " A tool that the server gains later stays off." : ""}`;
  return (
    <Card flush title="Tools" description={description} actions={actions}>
      {locked && <Notice tone="neutral">{locked} {setting && <code>{setting.file}:{setting.line}</code>}</Notice>}
      {!shown.length && <Empty title="No tool matches">Try other words.</Empty>}
      <ul class="server-tools">
        {shown.map((tool) => (
          <li key={tool.name}>
            <Checkbox label={<code>{tool.name}</code>} hint={tool.description} checked={on.includes(tool)} disabled={!!locked} onValue={(checked) => toggle(tool.name, checked)} />
            {tool.tokens > 0 && <span class="muted small nowrap">~{formatTokens(tool.tokens)} tokens</span>}
          </li>
        ))}
      </ul>
    </Card>
  );
}

/** What the server offered when it was last checked. */
export function Tools({ server, draft, check }: { server: Detail; draft: Draft; check: ComponentChildren }) {
  const { tools, resources, prompts } = server;
  const seen = server.health?.state === "active";
  const about = { header: "Description", cell: ({ description }: { description: string }) => <span class="muted">{description}</span> };
  return (
    <>
      {tools.length ? (
        <ToolList server={server} draft={draft} />
      ) : (
        <Card flush>
          <Empty icon={Wrench} title={seen ? "This server has no tools" : "Its tools are not known yet"} action={isApplied(server) ? check : <Button href="/plan">Go to Plan</Button>}>
            {isApplied(server) ? "A check starts the server for a moment, and lists its tools, resources and prompts." : "Apply it first. A check then lists its tools, resources and prompts."}
          </Empty>
        </Card>
      )}
      {(seen || resources.length > 0) && (
        <Card flush title="Resources" description={!resources.length && "It lists none."}>
          {resources.length > 0 && (
            <Table label="Resources" rows={resources} rowKey={({ uri }) => uri} columns={[{ header: "Name", cell: ({ name }) => name }, { header: "URI", cell: ({ uri }) => <code>{uri}</code> }, about]} />
          )}
        </Card>
      )}
      {(seen || prompts.length > 0) && (
        <Card flush title="Prompts" description={!prompts.length && "It lists none."}>
          {prompts.length > 0 && (
            <Table label="Prompts" rows={prompts} rowKey={({ name }) => name} columns={[{ header: "Name", cell: ({ name }) => name }, { header: "Arguments", cell: (prompt) => <code>{prompt.arguments.join(", ")}</code> }, about]} />
          )}
        </Card>
      )}
    </>
  );
}
