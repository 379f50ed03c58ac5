import { Code } from "../../ui";

/** The two ways to get traffic onto this page. */
export function HowTo() {
  return (
    <div class="traffic-detail traffic-howto">
      <div class="stack-sm">
        <strong>Start a proxy</strong>
        <p class="muted">Have your client run this in the server's place. It records, and can hold messages for you to edit.</p>
        <Code label="Commands that start a proxy" value={"mcpform proxy files\n\n# Or, for a client that takes a URL:\nmcpform proxy files --listen 8080"} />
      </div>
      <div class="stack-sm">
        <strong>Or record everyday use</strong>
        <p class="muted">Add this to a server and <a href="/plan">apply</a>. Each start is then recorded, and can be watched here.</p>
        <Code label="A server that is recorded" value={'server "stdio" "files" {\n  # …\n  record = true\n}'} />
      </div>
    </div>
  );
}
