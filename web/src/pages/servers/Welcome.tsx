import { ArrowLeftRight, Plus, Server, Store } from "lucide-preact";
import { Button, Card, Empty } from "../../ui";

const steps = [
  ["Add a server", "By command, URL or image, or paste the JSON from its README. It is written to mcpform.hcl."],
  ["Review the plan", "See what would change in each client's file, before anything does."],
  ["Apply", "Every client gets the server, and a backup lets you go back."],
];

export function Welcome() {
  const actions = (
    <>
      <Button variant="primary" icon={Plus} href="/servers/new">Add your first server</Button>
      <Button icon={Store} href="/catalog">Browse the catalog</Button>
      <Button icon={ArrowLeftRight} href="/transfer">Import</Button>
    </>
  );
  return (
    <Card flush>
      <Empty icon={Server} title="No servers yet" action={actions}>Declare an MCP server once, and mcpform keeps it the same in every client.</Empty>
      <ol class="servers-steps">
        {steps.map(([title, text]) => <li key={title}><strong>{title}</strong><p class="muted small">{text}</p></li>)}
      </ol>
    </Card>
  );
}
