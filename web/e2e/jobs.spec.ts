import { expect, test, type App } from "./harness";

async function callTool(app: App, toolName: string, input = {}) {
  await app.api("POST", "/servers/project:notes/test", { toolName, input, trust: true });
}

test.beforeEach(async ({ app }) => {
  app.write("mcpform.hcl", `server "stdio" "notes" { command = "fixture" }`);
  await app.open("/jobs");
});

test("jobs are listed, opened, filtered and cancelled", async ({ page, app }) => {
  const row = (status: string) => page.getByRole("row").filter({ hasText: status });
  await callTool(app, "echo", { message: "<b>hello</b>" });
  await row("Completed").getByRole("button", { name: "Details" }).click();
  await expect(page.getByRole("dialog").getByLabel("Result")).toContainText("<b>hello</b>");
  await app.check("job");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(row("Completed").getByRole("button", { name: "Details" })).toBeFocused();

  await callTool(app, "hang");
  await expect(row("Running").getByRole("progressbar")).toBeVisible();
  await app.check("jobs");
  await row("Running").getByRole("button", { name: "Cancel" }).click();
  await expect(row("Cancelled")).toBeVisible();

  await page.getByRole("combobox", { name: "Status" }).selectOption("completed");
  await expect(row("Cancelled")).toBeHidden();
  await expect(row("Completed")).toBeVisible();
  await page.getByRole("searchbox").fill("nothing like it");
  await expect(page.getByText("No job matches")).toBeVisible();
  await page.getByRole("button", { name: "Clear filters" }).click();
  await expect(row("project:notes")).toHaveCount(2);
  await expect(page.getByRole("searchbox")).toHaveValue("");
});

test("a job that a crash cut off shows as failed", async ({ page, app }) => {
  await callTool(app, "sleep", { ms: 30_000 });
  await expect(page.getByRole("row", { name: /Running/ })).toBeVisible();
  await app.stop("SIGKILL");
  await app.open("/jobs");
  await page.getByRole("row", { name: /Failed/ }).getByRole("button", { name: "Details" }).click();
  await expect(page.getByRole("dialog").getByRole("alert")).toBeVisible();
});
