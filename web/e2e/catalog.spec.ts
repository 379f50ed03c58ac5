import type { Page } from "@playwright/test";
import { expect, test } from "./harness";

const markup = '<img src="x" onerror="alert(1)"><b>bold</b>';

const catalog = [
  {
    name: "com.example/weather", title: "Weather", version: "1.10.0", description: "Forecasts and warnings for any place.",
    packages: [
      { registryType: "npm", identifier: "@example/weather", version: "1.10.0", environmentVariables: [{ name: "API_KEY", description: "From your account", isRequired: true, isSecret: true }, { name: "UNITS", default: "metric", choices: ["metric", "imperial"] }] },
      { registryType: "oci", identifier: "example/weather:1", runtimeArguments: [{ type: "named", name: "-v", value: "/etc:/host:ro" }, { type: "named", name: "--network", value: "host" }] },
    ],
  },
  {
    server: { name: "com.example/old", title: markup, version: "1", description: markup, websiteUrl: "javascript:alert(1)", packages: [{ registryType: "mcpb", identifier: "https://example.test/a.mcpb" }] },
    _meta: { "io.modelcontextprotocol.registry/official": { status: "deprecated" } },
  },
  ...Array.from({ length: 24 }, (_, n) => ({ name: `org.example/tool-${n}`, version: "0.1.0", description: "One of many tools." })),
];

/** Gathers the text of the API's answers. */
function answersOf(page: Page) {
  const texts: Promise<string>[] = [];
  page.on("requestfinished", (request) => {
    if (request.url().includes("/api/")) texts.push(request.response().then((response) => response?.text() ?? "").catch(() => ""));
  });
  return async () => (await Promise.all(texts)).join("\n");
}

test("a catalog's text stays text, and an entry is installed with its secret", async ({ page, app }) => {
  const answers = answersOf(page);
  app.env.MCPFORM_CATALOG = app.write("../catalog.json", JSON.stringify(catalog));
  await app.open("/catalog");
  await expect(page.getByText("1–24 of 26")).toBeVisible();
  await app.check("catalog");
  await page.getByRole("link", { name: markup }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(markup);
  await expect(page.getByText("Its publisher has deprecated it")).toBeVisible();
  await expect(page.getByText("It cannot be added this way")).toBeVisible();
  await expect(page.locator('main img, main b, a[href^="javascript"]')).toHaveCount(0);
  await page.goBack();
  await page.getByRole("button", { name: "Next page" }).click();
  await expect(page.getByText("25–26 of 26")).toBeVisible();
  await page.getByRole("searchbox").fill("forecasts");
  await page.getByRole("link", { name: "Weather" }).click();
  await page.getByRole("radio", { name: "Container image" }).check();
  await expect(page.getByRole("status").filter({ hasText: "mounts" })).toContainText("/etc:/host");
  await page.getByRole("radio", { name: "npm package" }).check();
  await page.getByRole("button", { name: "Install" }).click();
  await expect(page.getByLabel("API_KEY")).toBeFocused();
  await page.keyboard.type("MARKER-key");
  await app.check("catalog-entry");
  await page.getByRole("button", { name: "Install" }).click();
  await expect(page.getByText("Added weather to your configuration")).toBeVisible();
  expect(app.read("mcpform.hcl")).toContain('API_KEY = secret("WEATHER_API_KEY")');
  expect(await app.run(["secret", "get", "WEATHER_API_KEY"])).toBe("MARKER-key\n");
  await page.getByRole("link", { name: "Review the plan" }).click();
  await expect(page).toHaveURL(`${app.url}/plan`);
  expect(await answers()).toContain("WEATHER_API_KEY");
  expect((await answers()) + app.log).not.toContain("MARKER");
});

test("a secret is set, replaced, linked and deleted, and never comes out", async ({ page, app }) => {
  const answers = answersOf(page);
  app.write("mcpform.hcl", 'server "stdio" "tracker" {\n  command = "fixture"\n  env = { A = secret("github"), B = secret("db") }\n}\n');
  const item = '{"id": "id-1", "name": "GitHub", "login": {"username": "MARKER-me", "password": "MARKER-vault"}}';
  const bw = (script: string) => app.write("../bin/bw", `#!/bin/sh\n${script}\n`, 0o755);
  bw("echo 'Vault is locked.' >&2; exit 1");
  await app.open("/secrets");
  const dialog = page.getByRole("dialog");
  for (const [action, value] of [["Set", "MARKER-1"], ["Replace", "MARKER-2"]] as const) {
    await page.getByRole("button", { name: `${action} github` }).click();
    await dialog.getByLabel(/^Value/).fill(value);
    await page.keyboard.press("Enter");
    await expect(dialog).toBeHidden();
    expect(await app.run(["secret", "get", "github"])).toBe(`${value}\n`);
  }
  await expect(page.getByText("1 secret is missing")).toBeVisible();
  await app.check("secrets");

  await page.getByRole("button", { name: "Replace github" }).click();
  await dialog.getByRole("tab", { name: "Link to Bitwarden" }).click();
  await dialog.getByLabel("Search Bitwarden").fill("git");
  await page.keyboard.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("bw unlock");
  bw(`if [ "$1" = list ]; then echo '[${item}]'; else echo '${item}'; fi`);
  await dialog.getByRole("button", { name: "Try again" }).click();
  await dialog.getByRole("radio", { name: "password" }).check();
  await app.check("secrets-link");
  await dialog.getByRole("button", { name: "Link", exact: true }).click();
  await expect(page.getByRole("table")).toContainText("bw://id-1/password");
  expect(await app.run(["secret", "get", "github"])).toBe("MARKER-vault\n");

  await page.getByRole("button", { name: "Delete github" }).click();
  await expect(dialog).toContainText("Used by tracker");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("2 secrets are missing")).toBeVisible();
  expect(await answers()).toContain("bw://id-1/password");
  expect((await answers()) + app.log).not.toContain("MARKER");
});
