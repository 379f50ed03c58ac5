import type { Page } from "@playwright/test";
import { expect, test } from "./harness";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const field = (page: Page, name: string) => page.getByRole("textbox", { name, exact: true });

async function save(page: Page) {
  await button(page, "Save").click();
  await expect(page.getByRole("region", { name: "Unsaved changes" })).toBeHidden();
}

const notes = `# Kept by hand.
locals {
  folder = "."
}

server "stdio" "notes" {
  command = "fixture" # the program
  cwd     = local.folder
  env = {
    LEVEL = "info" # how loud
    MODE  = "fast"
  }
}
`;

test("a server is added, a tool switched off, drift seen, and the server removed", async ({ page, app }) => {
  await app.open();
  await expect(page.getByText("No servers yet")).toBeVisible();
  await app.check("servers-empty");
  await page.getByRole("link", { name: "Add your first server" }).click();
  await button(page, "Add server").click();
  await expect(field(page, "Command")).toBeFocused();
  await field(page, "Command").fill("fixture");
  await field(page, "Name").fill("notes");
  await button(page, "Add variable").click();
  await page.keyboard.type("REGION");
  await field(page, "value of REGION").fill("north");
  await app.check("add-server");
  await button(page, "Add server").click();
  await expect(page.getByRole("heading", { name: "notes" })).toBeVisible();
  await expect(page.getByRole("link", { name: "Review plan" })).toHaveAttribute("href", "/plan");
  expect(app.read("mcpform.hcl")).toMatch(/server "stdio" "notes"[^]*REGION = "north"/);

  await app.run(["apply", "--auto-approve"]);
  await expect(page.getByText("In sync")).toBeVisible();
  await page.getByRole("tab", { name: "Tools" }).click();
  await button(page, "List its tools").click();
  await expect(page.getByText("fixture://greeting")).toBeVisible();
  await page.getByRole("checkbox", { name: "crash" }).uncheck();
  await app.check("server-tools");
  await save(page);
  await expect(page.getByRole("checkbox", { name: "crash" })).not.toBeChecked();
  await app.run(["apply", "--auto-approve"]);
  const tools = await app.run(["tools", "notes", "--json"]);
  expect(tools).toContain('"echo"');
  expect(tools).not.toContain('"crash"');

  await page.getByRole("main").getByRole("link", { name: "Servers" }).click();
  const row = page.getByRole("row", { name: "notes" });
  await expect(row).toContainText("In sync");
  app.write(".mcp.json", app.read(".mcp.json").replace("north", "south"));
  await expect(row).toContainText("Drifted");
  await row.getByRole("link").click();
  await expect(page.getByText("It was changed outside mcpform")).toBeVisible();

  await button(page, "Disable").click();
  await expect(button(page, "Enable")).toBeVisible();
  expect(app.read("mcpform.hcl")).toMatch(/enabled += false/);
  await button(page, "Remove").click();
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(page.getByText("Removed notes.")).toBeVisible();
  expect(app.read("mcpform.hcl")).not.toContain("notes");
});

test("the form sends only what changed, and keeps comments and expressions", async ({ page, app }) => {
  app.write("mcpform.hcl", notes);
  await app.open("/servers/project:notes");
  await expect(page.getByRole("group", { name: "Working folder" })).toContainText(/local\.folder.*mcpform\.hcl:8/);
  await field(page, "value of LEVEL").fill("debug");
  await button(page, "Add variable").click();
  await page.keyboard.type("TOKEN");
  await page.getByLabel("Kind of value of TOKEN").selectOption("Secret");
  await page.getByLabel("value of TOKEN", { exact: true }).fill("notes");
  await field(page, "Memory").fill("plenty");
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("memory");
  expect(app.read("mcpform.hcl")).toBe(notes);

  await field(page, "Memory").fill("512m");
  await page.getByRole("main").getByRole("link", { name: "Servers" }).click();
  await page.getByRole("link", { name: "notes" }).click();
  await expect(field(page, "Memory")).toHaveValue("512m");
  await app.check("server");
  const request = page.waitForRequest("**/config");
  await save(page);
  await expect(page.getByRole("link", { name: "Go to Plan" })).toBeInViewport();
  const { changes } = (await request).postDataJSON() as { changes: { path: string; key?: string }[] };
  expect(changes.map(({ path, key }) => key ?? path)).toEqual(["LEVEL", "TOKEN", "limits.memory"]);
  for (const text of ["# Kept by hand.", "# the program", "= local.folder", '"debug" # how loud', 'TOKEN = secret("notes")', 'memory = "512m"']) {
    expect(app.read("mcpform.hcl")).toContain(text);
  }
});

test("an edit made meanwhile is picked up, and neither side is lost", async ({ page, app }) => {
  const edit = (from: string, to: string) => app.write("mcpform.hcl", app.read("mcpform.hcl").replace(from, to));
  app.write("mcpform.hcl", notes);
  await app.open("/servers/project:notes");
  await field(page, "value of LEVEL").fill("debug");
  edit("fast", "slow");
  await expect(field(page, "value of MODE")).toHaveValue("slow");
  await expect(field(page, "value of LEVEL")).toHaveValue("debug");

  // The editor saves just as the request leaves.
  await page.route("**/config", (route) => (edit("info", "warn"), route.continue()), { times: 1 });
  await button(page, "Save").click();
  await expect(page.getByText("In the file: LEVEL = warn")).toBeVisible();
  await expect(button(page, "Save")).toBeDisabled();
  await expect(field(page, "value of LEVEL")).toHaveValue("debug");
  expect(app.read("mcpform.hcl")).toContain('"warn"');
  await app.check("server-conflict");
  await button(page, "Keep mine").click();
  await save(page);
  expect(app.read("mcpform.hcl")).toBe(notes.replace("info", "debug").replace("fast", "slow"));

  await field(page, "value of MODE").fill("mine");
  edit("slow", "theirs");
  await button(page, "Use the file's").click();
  await expect(field(page, "value of MODE")).toHaveValue("theirs");
  await expect(button(page, "Save")).toBeHidden();

  await field(page, "Description").fill("Typed before it broke");
  edit("command =", "comand =");
  await expect(page.getByRole("alert").first()).toContainText("mcpform.hcl:");
  edit("comand =", "command =");
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(field(page, "Description")).toHaveValue("Typed before it broke");
});

test("credentials stay hidden and whole, and a shared block is read-only", async ({ page, app }) => {
  const [old, typed] = [`ghp_${"aB3".repeat(12)}`, `ghp_${"Zy7".repeat(12)}`];
  app.write("mcpform.local.hcl", `server "stdio" "mine" {\n  command = "fixture"\n  args = ["--token", "${old}", "first"]\n}\n`);
  app.write("mcpform.hcl", 'server "stdio" "db" {\n  for_each = toset(["a", "b"])\n  command = each.key\n}\n');
  await app.open("/servers/local:mine");
  await field(page, "argument 3").fill("second");
  await expect(page.getByRole("main")).not.toContainText(old);
  await button(page, "Add variable").click();
  await page.keyboard.type("GH_TOKEN");
  await field(page, "value of GH_TOKEN").fill(typed);
  await save(page);
  await expect(page.getByText("now refers to the secret GH_TOKEN")).toBeVisible();
  await expect(page.getByLabel("Kind of value of GH_TOKEN")).toHaveValue("secret");
  expect(app.read("mcpform.local.hcl")).toContain(`"${old}", "second"`);
  expect(app.read("mcpform.local.hcl")).not.toContain(typed);

  await field(page, "Name").fill("renamed");
  await save(page);
  await expect(page.getByRole("heading", { name: "renamed" })).toBeVisible();

  await app.open("/servers/project:db-a");
  await expect(page.getByRole("group", { name: "Command" })).toContainText(/each\.key.*mcpform\.hcl:3/);
  await expect(page.getByRole("textbox")).toHaveCount(0);
});

test("servers are added by URL and by pasted JSON", async ({ page, app }) => {
  await app.open("/servers/new");
  await page.getByRole("radio", { name: "URL" }).check();
  await field(page, "URL").fill("https://mcp.example.com/mcp");
  await field(page, "Name").fill("tracker");
  await button(page, "Add header").click();
  await page.keyboard.type("Authorization");
  await page.getByLabel("Kind of value of Authorization").selectOption("Variable");
  await field(page, "Text before value of Authorization").fill("Bearer ");
  await field(page, "value of Authorization").fill("TRACKER_TOKEN");
  await page.getByRole("checkbox", { name: "Cursor" }).check();
  await button(page, "Add server").click();
  await expect(field(page, "value of Authorization")).toHaveValue("TRACKER_TOKEN");
  await expect(page.getByRole("heading", { name: "tracker" })).toBeVisible();
  expect(app.read("mcpform.hcl")).toContain('"Bearer ${env("TRACKER_TOKEN")}"');
  expect(app.read("mcpform.hcl")).toContain('["claude-code", "cursor"]');

  await app.open("/servers/new");
  await page.getByRole("radio", { name: "JSON" }).check();
  await field(page, "JSON").fill('{"mcpServers": {"one": {"command": "fixture"}, "two": {"command": "fixture"}}}');
  await page.getByRole("radio", { name: /^Local/ }).check();
  await button(page, "Add server").click();
  await expect(page.getByRole("row", { name: "two" })).toContainText("Local");
});

test("the list checks servers on request, filters, pages, and shows a broken file", async ({ page, app }) => {
  const block = (name: string, more = "") => `server "stdio" "${name}" {\n  command = "fixture"\n${more}\n}\n`;
  const broken = 'server "stdio" "broken" {\n  command = "no-such-program"\n}\n';
  app.write("mcpform.hcl", `mcpform {\n  clients = ["claude-code", "cursor"]\n}\n${block("notes")}${block("mine", 'scope = "local"')}${broken}`);
  await app.run(["apply", "--auto-approve"]);
  await app.open();
  const row = page.getByRole("row", { name: "notes" });
  await expect(row).toContainText("Not checked");
  await expect(page.getByRole("columnheader", { name: "Cursor" })).toBeVisible();
  await expect(page.getByRole("row", { name: "mine" }).getByRole("img", { name: "Not there" })).toHaveCount(1);
  await button(page, "Check servers").click();
  await expect(row).toContainText(/Healthy.*12 tools/);
  await expect(page.getByRole("alert")).toContainText("no-such-program");
  await app.check("servers");
  await page.getByLabel("State", { exact: true }).selectOption("Failing");
  await expect(page.getByRole("row")).toHaveText([/Server/, /broken/]);

  app.write("mcpform.hcl", block("s", "for_each = toset([for n in range(1000) : format(\"%04d\", n)])"));
  await app.open("/?search=s-0");
  await button(page, "Next page").click();
  await expect(page.getByText("26–50 of 1,000")).toBeVisible();
  await page.getByRole("searchbox").fill("s-0999");
  await expect(page.getByRole("row")).toHaveText([/Server/, /s-0999/]);

  app.write("mcpform.hcl", block("notes", "oops ="));
  await expect(page.getByRole("alert").first()).toContainText("mcpform.hcl:3");
});
