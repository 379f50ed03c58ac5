import { expect, test } from "./harness";

test("the printed link logs in, and logging out ends that", async ({ page, app }) => {
  await app.start();
  await page.goto(`${app.url}/jobs#token=${encodeURIComponent(app.token)}`);
  await expect(page.getByRole("heading", { name: "Jobs" })).toBeVisible();
  await expect(page).toHaveURL(`${app.url}/jobs`);
  await page.reload();
  await page.getByRole("button", { name: "Log out" }).click();
  await expect(page.getByLabel("Token")).toBeVisible();
  expect((await page.request.get(`${app.url}/api/v1/jobs`)).status()).toBe(401);

  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("not the console's token");
  await app.check("login");
  await page.getByLabel("Token").fill(app.token);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "Jobs" })).toBeVisible();
});

test("a lost connection comes back by itself", async ({ page, app }) => {
  await app.open("/jobs");
  await expect(page.getByText("No jobs yet")).toBeVisible();
  await page.context().setOffline(true);
  await expect(page.getByRole("alert")).toContainText("Connection lost");
  await expect(page.getByText("No jobs yet")).toBeVisible();
  await app.check("offline");
  await page.context().setOffline(false);
  await expect(page.getByRole("alert")).toBeHidden();

  await app.stop();
  await expect(page.getByRole("alert")).toContainText("Connection lost");
  await app.start();
  await page.getByLabel("Token").fill(app.token); // Logins end with the console.
  await page.keyboard.press("Enter");
  await expect(page.getByText("No jobs yet")).toBeVisible();
  await expect(page.getByRole("alert")).toBeHidden();
});

test("a broken panel leaves the page working", async ({ page, app }) => {
  await page.addInitScript(() => (console.error = () => undefined));
  await page.route("**/api/v1/jobs?*", (route) => route.fulfill({ json: { items: [{}], page: 1, limit: 20, total: 1 } }));
  await app.open("/jobs");
  await expect(page.getByRole("alert")).toContainText("This part could not be shown");
  await expect(page.getByRole("heading", { name: "Jobs" })).toBeVisible();
  await page.unrouteAll();
  await (await page.waitForResponse((response) => response.url().includes("/jobs?") && "x-request-id" in response.headers())).finished();
  await page.waitForRequest("**/api/v1/jobs?*"); // The page has taken in the good answer when it asks for the next.
  await page.getByRole("button", { name: "Try again" }).click();
  await expect(page.getByText("No jobs yet")).toBeVisible();
});

test("the keyboard, the theme and the narrow menu", async ({ page, app }) => {
  await app.open("/nowhere");
  await expect(page.getByText("There is no page at this address")).toBeVisible();
  await page.keyboard.press("Tab");
  await expect(page.getByRole("link", { name: "Skip to content" })).toBeFocused();
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await expect(page.getByRole("link", { name: "Go to Servers" })).toBeFocused();

  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(13, 14, 17)");

  await page.setViewportSize({ width: 400, height: 800 });
  await expect(page.getByRole("navigation", { name: "Main" })).toBeHidden();
  await page.getByRole("button", { name: "Menu" }).click();
  await page.getByRole("link", { name: "Jobs" }).click();
  await expect(page.getByRole("heading", { name: "Jobs" })).toBeVisible();
  await expect(page.getByRole("navigation", { name: "Main" })).toBeHidden();
});

test("an entry of the project starts only after it is shown and trusted", async ({ page, app }) => {
  app.write("mcpform.hcl", `server "stdio" "notes" {\n  command = "fixture"\n  args = ["-record", "started.json"]\n}`);
  await app.open("/servers/project:notes/test");
  const dialog = page.getByRole("dialog", { name: "Trust this project's servers?" });
  await page.getByRole("button", { name: "Connect", exact: true }).click();
  await expect(dialog).toContainText("started.json");
  await app.check("trust");
  await dialog.getByRole("button", { name: "Cancel" }).click();
  expect(await app.api("GET", "/jobs")).toMatchObject({ total: 0 });
  expect(() => app.read("started.json")).toThrow();

  await page.getByRole("button", { name: "Connect", exact: true }).click();
  await dialog.getByRole("button", { name: "Trust and continue" }).click();
  await expect(() => app.read("started.json")).toPass();
});
