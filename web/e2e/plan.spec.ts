import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, test } from "./harness";

const servers = (level: string) => `server "stdio" "files" {
  command = "fixture"
  env     = { LOG_LEVEL = "${level}" }
}

server "stdio" "orders" {
  command = "fixture"
  env     = { DATABASE_PASSWORD = secret("orders") }
}
`;

test("applies a plan, refuses a stale one, shows drift and restores", async ({ app, page }) => {
  app.write("mcpform.hcl", servers("info"));
  await app.open("/plan");
  const apply = page.getByRole("button", { name: "Apply" });
  await expect(page.getByText("2 to add")).toBeVisible();
  await expect(page.getByText("Starts through mcpform's launcher")).toBeVisible();

  app.write("mcpform.hcl", servers("debug"));
  await apply.click();
  await expect(page.getByText("The plan changed after it was shown")).toBeVisible();
  expect(existsSync(join(app.dir, ".mcp.json"))).toBe(false);
  await expect(page.getByText('"debug"')).toBeVisible();
  await apply.click();
  await expect(page.getByText("Applied 2 changes")).toBeVisible();
  await expect(page.getByText("Restart Claude Code")).toBeVisible();
  await expect(page.getByText("The store has no secret orders")).toBeVisible();
  await expect(page.getByText("No changes")).toBeVisible();
  await app.check("plan-applied");

  const edited = app.read(".mcp.json").replace('"fixture"', '"edited-by-hand"').replace('"debug"', '"hunter2"');
  app.write(".mcp.json", edited);
  await page.getByRole("button", { name: "Plan again" }).click();
  await expect(page.getByText("Drift", { exact: true })).toBeVisible();
  await expect(page.getByText("Applied 2 changes")).toBeHidden();
  await expect(page.getByRole("deletion").first()).toContainText("edited-by-hand");
  await expect(page.getByRole("main")).not.toContainText("hunter2");
  await apply.click();
  await expect(page.getByText("Applied 1 change")).toBeVisible();
  expect(app.read(".mcp.json")).not.toContain("edited-by-hand");

  const restore = page.getByRole("button", { name: /^Restore \d/ });
  await expect(restore).toHaveCount(2);
  await restore.first().click();
  const dialog = page.getByRole("dialog");
  await expect(dialog.getByRole("insertion").first()).toContainText("edited-by-hand");
  await app.check("plan-restore");
  await dialog.getByRole("button", { name: "Restore" }).click();
  await expect(page.getByText("Restored 1 change")).toBeVisible();
  expect(app.read(".mcp.json")).toBe(edited);
});

test("shows mistakes and violations, applies the global plan, and plans without Docker", async ({ app, page }) => {
  app.write("mcpform.hcl", 'server "stdio" "files" {\n  comand = "fixture"\n}\n');
  app.write("../.config/mcpform/mcpform.hcl", 'server "http" "tracker" {\n  url = "https://mcp.example.test/mcp"\n}\n');
  await app.open("/plan");
  await expect(page.getByText("mcpform.hcl:2")).toBeVisible();
  await page.getByRole("link", { name: "Review it" }).click();
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(page.getByText("Applied 1 change")).toBeVisible();
  expect(app.read("../.claude.json")).toContain("tracker");

  app.write("mcpform.hcl", servers("info"));
  await app.run(["apply", "-y"]);
  app.write("mcpform.hcl", servers("debug") + 'server "docker" "box" {\n  image = "example.test/box:1"\n}\n');
  await page.getByRole("tab", { name: "This project" }).click();
  await page.getByRole("button", { name: "Leave out Docker's servers" }).click();
  await expect(page.getByText("box (project)")).toBeVisible();

  app.write("mcpform.hcl", servers("debug") + 'policy {\n  deny_commands = ["fixture"]\n}\n');
  await page.getByRole("button", { name: "Plan everything" }).click();
  await expect(page.getByText("since the policy forbids it")).toBeVisible();
  await expect(page.getByRole("button", { name: "Apply" })).toBeDisabled();
  await app.check("plan-refused");
});

test("exports without secrets, and imports files, JSON and the clients' servers", async ({ app, page }) => {
  const personal = 'server "stdio" "mine" {\n  command = "fixture"\n  env     = { API_KEY = "hunter2" }\n}\n';
  app.write("mcpform.hcl", servers("info"));
  app.write("mcpform.local.hcl", personal);
  app.write(".mcp.json", JSON.stringify({ mcpServers: { notes: { command: "fixture" } } }));
  await app.open("/transfer");
  await expect(page.getByText("1 value masked")).toBeVisible();
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download all" }).click();
  const exported = readFileSync(await (await saving).path(), "utf8");
  expect(exported).not.toContain("hunter2");

  const [text, submit] = [page.getByLabel("Text to import"), page.getByRole("button", { name: "Import", exact: true })];
  await text.fill(exported.replace("mine", "ours"));
  await submit.click();
  await expect(page.getByRole("alert")).toContainText("mcpform.local.hcl:3");

  await page.getByLabel("Files to import").setInputFiles({ name: "mcpform.hcl", mimeType: "text/plain", buffer: Buffer.from(`\ufeff${servers("debug")}`, "utf16le") });
  await expect(page.getByLabel("File name")).toHaveValue("mcpform.hcl");
  await submit.click();
  await expect(page.getByRole("dialog")).toContainText("mcpform.hcl");
  expect(app.read("mcpform.hcl")).toBe(servers("info"));
  await page.getByRole("button", { name: "Replace" }).click();
  const kept = await page.getByText("/replaced/").innerText();
  expect(app.read(kept.replace("~", ".."))).toBe(servers("info"));
  expect(app.read("mcpform.hcl")).toBe(servers("debug"));

  await text.fill('{"mcpServers": {"search": {"command": "fixture", "env": {"SEARCH_TOKEN": "hunter3"}}}}');
  await submit.click();
  await expect(page.getByText("Its value is in the store")).toBeVisible();
  await app.check("transfer");
  await page.getByRole("button", { name: "Import notes" }).click();
  await expect(page.getByText("No unmanaged servers")).toBeVisible();
  expect(app.read("mcpform.hcl")).toMatch(/"search"[^]*secret\([^]*"notes"/);
  expect(app.read("mcpform.local.hcl")).toBe(personal);
});

test("starts and stops a gateway", async ({ app, page }) => {
  execFileSync("go", ["build", "-o", join(app.home, "bin", "docker"), "./internal/gateway/standin"], { cwd: join(import.meta.dirname, "../..") });
  const free = createServer().listen(0, "127.0.0.1");
  await once(free, "listening");
  const { port } = free.address() as AddressInfo;
  free.close();
  await app.open("/gateway");
  await expect(page.getByText("No gateway is declared")).toBeVisible();
  await app.check("gateway-empty");

  app.write("catalog.yaml", "version: 3\nname: team\nregistry:\n  tracker: {type: server, image: example.test/tracker:1}\n  wiki: {type: server, image: example.test/wiki:1, volumes: ['/srv/wiki:/wiki']}\n");
  app.write("mcpform.hcl", `server "gateway" "tools" {\n  catalog = "catalog.yaml"\n  servers = ["tracker", "wiki"]\n  port    = ${port}\n}\n`);
  await app.run(["lock"]);
  await page.getByRole("link", { name: "Review the plan" }).click();
  await expect(page.getByText("Caution:").first()).toBeVisible();
  await app.check("plan");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(page.getByText("No changes")).toBeVisible();
  await page.getByRole("link", { name: "Gateway" }).click();
  await page.getByRole("button", { name: "Start" }).click();
  await expect(page.getByText(`http://127.0.0.1:${port}/mcp`)).toBeVisible();
  expect((await fetch(`http://127.0.0.1:${port}/health`)).status).toBe(200);
  expect(await page.content()).not.toContain(app.read("../.local/state/mcpform/gateways/tools.token"));
  await app.check("gateway");
  await page.getByRole("button", { name: "Stop" }).click();
  await expect(page.getByText("Stopped", { exact: true })).toBeVisible();
  await expect(fetch(`http://127.0.0.1:${port}/health`)).rejects.toThrow();
});
