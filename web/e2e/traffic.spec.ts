import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { expect, test, type App } from "./harness";

/** Starts a proxy in front of the fixture, and is its client. Each request gives its answer as text. */
function proxy(app: App) {
  const child = app.spawn("mcpform", ["proxy", "files"]);
  const waiting = new Map<number, (line: string) => void>();
  createInterface(child.stdout).on("line", (line) => waiting.get((JSON.parse(line) as { id: number }).id)?.(line));
  const request = (method: string, params: string) =>
    new Promise<string>((resolve) => {
      const id = waiting.size + 1;
      waiting.set(id, resolve);
      child.stdin.write(`{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}\n`);
    });
  return { request, call: (tool: string, args: string) => request("tools/call", `{"name":"${tool}","arguments":${args}}`), end: () => child.stdin.end() };
}

test("watches, intercepts, records and replays traffic", async ({ app, page }) => {
  test.slow();
  const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
  const rows = page.getByRole("list", { name: "Messages", exact: true }).getByRole("listitem");
  const held = page.getByRole("list", { name: "Held messages" }).getByRole("listitem");
  app.write("mcpform.hcl", 'server "stdio" "files" {\n  command = "fixture"\n}\n');
  await app.run(["apply", "-y"]);
  await app.open("/traffic");
  await expect(page.getByText("No proxy is running")).toBeVisible();
  await expect(page.getByText("record = true")).toBeVisible();
  await app.check("traffic-empty");

  const client = proxy(app);
  await client.request("initialize", '{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"spec","version":"1"}}');
  await client.call("pid", "{}");
  await client.call("echo", '{"message":"<b>stays text</b>"}');
  await client.call("read_file", '{"path":"missing.txt"}');
  await expect(rows).toHaveCount(4);
  await expect(rows.first()).toContainText("Failed");
  await expect(rows.nth(1)).toContainText(/<b>stays text<\/b>.*OK.* ms/);

  await button("Intercept").click();
  await page.getByLabel("Tools").fill("echo");
  await page.getByLabel("Direction").selectOption("Client to server");
  await button("Hold messages").click();
  await expect(page.getByText("holding tool echo to the server")).toBeVisible();
  const edited = client.call("echo", '{"9":12345678901234567890123,"1":1.50,"message":"before"}');
  const dropped = client.call("echo", '{"message":"unwanted"}');
  await expect(held).toHaveCount(2);
  await app.check("traffic-live");

  await held.first().getByRole("button", { name: "Edit" }).click();
  const editor = page.getByRole("textbox", { name: "Message" });
  const text = (await editor.inputValue()).replace("before", "after");
  const broken = text.replace('"after"', "after");
  await editor.fill(broken);
  await button("Forward the edit").click();
  await expect(page.getByRole("alert")).toContainText("it is not JSON: line 10");
  await expect(editor).toHaveValue(broken);
  await app.check("traffic-edit");
  await editor.fill(text);
  await button("Forward the edit").click();
  expect(await edited).toContain('"after"');

  // A page that comes later is told of what is held.
  await expect(held).toHaveCount(1);
  await page.reload();
  await button("Drop").click();
  expect(await dropped).toContain("-31010");
  await expect(rows.first()).toContainText("Dropped");
  const forwarded = client.call("echo", '{"message":"as it is"}');
  await button("Forward").click();
  expect(await forwarded).toContain("as it is");
  await button("Stop intercepting").click();
  await expect(page.getByText("Passthrough")).toBeVisible();
  client.end();
  await expect(page.getByText("No proxy is running")).toBeVisible();

  await page.getByRole("tab", { name: "Recordings" }).click();
  await expect(page.getByRole("cell", { name: "Ended" })).toBeVisible();
  await app.check("traffic-recordings");
  await page.getByRole("link", { name: /^\d{8}-/ }).click();
  await expect(page.getByRole("tab", { name: "Replay" })).toBeVisible();
  await expect(rows).toHaveCount(7);
  await page.getByLabel("Tool, as").fill("ec*");
  await expect(rows).toHaveCount(4);
  await rows.filter({ hasText: "Modified" }).getByRole("button").press("Enter");
  await expect(page.getByRole("group", { name: "Request", exact: true })).toContainText('"9": 12345678901234567890123, "1": 1.50, "message": "after"');
  await expect(page.getByRole("group", { name: "Request before the edit" })).toContainText('"before"');
  await app.check("traffic-recording");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download" }).click();
  expect(readFileSync(await (await download).path(), "utf8")).toContain('{"9":12345678901234567890123,"1":1.50,"message":"after"}');

  await page.getByRole("tab", { name: "Replay" }).click();
  await button("Review the replay").click();
  await expect(page.getByRole("list", { name: "Requests" })).toContainText("3× tools/call echo");
  await button("Send 6 requests").click();
  await expect(page.getByText("5 of 6 answers as recorded")).toBeVisible();
  await expect(page.getByRole("list", { name: "Differences" })).toContainText(/tools\/call pid.*result\.content\[0\]\.text/);
  await app.check("traffic-replay");
  await button("Ignore").click();
  await button("Send 6 requests").click();
  await expect(page.getByText("6 of 6 answers as recorded")).toBeVisible();

  await page.getByLabel("Send them to").selectOption("A command");
  await page.getByRole("textbox", { name: "Command" }).fill("fixture");
  await page.getByLabel("Arguments").fill("-delay\n5m");
  await button("Review the replay").click();
  await button("Send 6 requests").click();
  await expect(page.getByText("Sending initialize")).toBeVisible();
  await button("Cancel").click();
  await expect(page.getByText("Cancelled.")).toBeVisible();

  await button("Delete").click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("There are no recordings yet")).toBeVisible();
});

test("keeps up with a busy proxy, and lets an import choose nothing", async ({ app, page }) => {
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const rows = page.getByRole("list", { name: "Messages", exact: true }).getByRole("listitem");
  app.write("mcpform.hcl", 'server "stdio" "files" {\n  command = "fixture"\n  env = { API_TOKEN = env("API_TOKEN") }\n}\n');
  app.env.API_TOKEN = "MARKER-of-traffic-1234";
  await app.run(["apply", "-y"]);
  await app.open("/traffic");
  const client = proxy(app);
  await client.request("initialize", '{"protocolVersion":"2025-11-25"}');
  await expect(rows).toHaveCount(1);
  await Promise.all(Array.from({ length: 5000 }, (_, n) => client.call("echo", `{"message":"number ${n}"}`)));
  await expect(async () => {
    await client.call("echo", `{"message":"${app.env.API_TOKEN}"}`);
    await expect(rows.first()).toContainText("{{mcpform:env:API_TOKEN}}", { timeout: 3000 });
  }).toPass();
  await expect(rows).toHaveCount(50);
  await page.getByLabel("Filter by words").fill("initialize");
  await expect(page.getByText("No message matches")).toBeVisible();
  client.end();
  await expect(page.getByText("No proxy is running")).toBeVisible();

  await app.run(["traffic", "export", "last", "-o", "export.json"]);
  await app.run(["traffic", "import", "export.json"]);
  await app.open("/traffic/last");
  await expect(rows.first()).toContainText("initialize");
  await button("Next page").click();
  await expect(rows.first()).toContainText("number 49");
  await page.getByRole("tab", { name: "Replay" }).click();
  await expect(page.getByLabel("Send them to")).not.toContainText("own server");
  await page.getByLabel("Server's name").fill("files");
  await button("Review the replay").click();
  await page.getByLabel("Send env:API_TOKEN").check();
  await expect(page.getByRole("list", { name: "Requests" })).toBeHidden();
  await button("Review the replay").click();
  await expect(page.getByRole("list", { name: "Requests" })).toContainText("tools/call echo");
  await app.check("traffic-imported");
});
