import { readFileSync } from "node:fs";
import { expect, test, type App } from "./harness";

const markup = '<img src=x onerror="document.title=1"><b>bold</b>';

function declare(app: App) {
  app.write("mcpform.hcl", `mcpform {
  clients = ["claude-code"]
}
server "stdio" "studio" {
  command = "fixture"
  args    = ["-picture", "-description", ${JSON.stringify(markup)}]
}
`);
}

test("a tool is called, shown, run again and cancelled", async ({ app, page }) => {
  declare(app);
  await app.run(["apply", "-y"]);
  await app.open("/servers/project:studio/test");
  await page.getByRole("button", { name: "Connect", exact: true }).click();
  await expect(page.getByText(markup)).toBeVisible();

  const tool = page.getByLabel("Tool", { exact: true });
  const run = page.getByRole("button", { name: "Run", exact: true });
  const history = page.getByRole("table", { name: "Past calls" });
  await tool.selectOption("picture");
  await page.getByLabel("caption").fill(markup);
  await page.getByLabel("seed").fill("1.5");
  await run.click();
  await expect(page.getByText("Write a whole number")).toBeVisible();
  await page.getByLabel("seed").fill("9007199254740993");
  await page.getByLabel("shade").selectOption("dark");
  await page.getByLabel("tags").fill('["a", "b,}"]');
  await page.getByRole("button", { name: "Edit as JSON" }).click();
  await expect(page.getByLabel("Input as JSON")).toHaveValue(/"seed": 9007199254740993,\n {2}"shade": "dark"/);
  await page.getByRole("button", { name: "Use the form" }).click();
  await expect(page.getByLabel("tags")).toHaveValue('["a", "b,}"]');
  await run.click();
  await expect(page.getByRole("img", { name: "Image from picture" })).toHaveJSProperty("naturalWidth", 240);
  await expect(page.getByRole("group", { name: "Text", exact: true })).toHaveText(markup);

  await page.getByRole("button", { name: "Run again" }).click();
  await expect(history.getByText("Succeeded")).toHaveCount(2);
  await expect(page.getByRole("group", { name: "Structured content" })).toContainText("9007199254740993");
  await app.check("server-test");

  await tool.selectOption("hang");
  await run.click();
  const running = async () => (await app.api<{ running: number }>("GET", "/servers/project:studio/metrics")).running;
  await expect.poll(running).toBe(1);
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(history.getByText("Cancelled")).toBeVisible();
  expect(await running()).toBe(0);

  await history.getByRole("button", { name: "Open" }).last().click();
  await expect(page.getByLabel("seed")).toHaveValue("9007199254740993");
  await expect(page.locator("main b")).toHaveCount(0);
});

test("the log is live, and can be searched, paused and saved", async ({ app, page }) => {
  declare(app);
  const say = (text: string, bytes = 0) => app.api("POST", "/servers/project:studio/test", { toolName: "stderr", input: { text, bytes }, trust: true });
  await app.open("/servers/project:studio/logs");
  await expect(page.getByText("Nothing has been logged yet")).toBeVisible();
  const log = page.getByRole("group", { name: "Log", exact: true });
  await say("a flood follows", 300_000);
  await expect(page.getByText("3,002 lines")).toBeVisible();
  await say(`DEBUG cache is cold\nINFO listening on stdio\nWARN the disk is nearly full\nERROR cannot render ${markup}`);
  await expect(log).toContainText(markup);
  expect(await log.locator("time").count()).toBeLessThan(100);
  await expect(log.locator("img, b")).toHaveCount(0);
  await app.check("server-logs");

  await page.getByRole("button", { name: "Pause" }).click();
  await say("WARN said in the pause");
  await expect(page.getByText("and 2 new")).toBeVisible();
  await expect(log).not.toContainText("said in the pause");
  await page.getByRole("button", { name: "Resume" }).click();
  await page.getByLabel("Level").selectOption("Warnings and errors");
  await expect(log.locator("time")).toHaveCount(3);
  await page.getByLabel("Search the log").fill("PAUSE");
  await expect(log.locator("time")).toHaveCount(1);
  const saved = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download" }).click();
  expect(readFileSync(await (await saved).path(), "utf8")).toMatch(/^\S+Z \| WARN said in the pause\n$/);
});

test("what the launcher runs is measured", async ({ app, page }) => {
  declare(app);
  await app.open("/servers/project:studio/metrics");
  await expect(page.getByText("Its clients start this server themselves")).toBeVisible();
  app.write("mcpform.hcl", app.read("mcpform.hcl").replace("  command", "  launcher = true\n  command"));
  await app.run(["apply", "-y"]);
  await expect(page.getByText("Nothing is running")).toBeVisible();

  const { mcpServers } = JSON.parse(app.read(".mcp.json")) as { mcpServers: { studio: { command: string; args: string[] } } };
  const client = app.spawn(mcpServers.studio.command, mcpServers.studio.args);
  const send = (id: number, method: string, params: unknown) => client.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  send(1, "initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } });
  await expect(page.getByRole("img", { name: /Memory: last \d+\.\d MiB/ })).toBeVisible();
  send(2, "tools/call", { name: "allocate", arguments: { bytes: 120 << 20 } });
  await expect(page.getByRole("img", { name: /Memory: last 1\d\d\.\d MiB/ })).toBeVisible();
  await app.check("server-metrics");
  client.stdin.end();
  await expect(page.getByText("Nothing is running")).toBeVisible();
});
