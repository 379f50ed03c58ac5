import { test as base, expect } from "@playwright/test";
import { App } from "./app";

export { expect, type App };

/** A test with `app` fails on a page error, a breach of the content security policy, or a request to another host. */
export const test = base.extend<{ app: App }>({
  app: async ({ page }, use, info) => {
    const app = new App(page);
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on("console", (message) => {
      // The browser reports every refusal of the API, and the pages show those.
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) faults.push(message.text());
    });
    page.on("request", (request) => {
      const { protocol, origin } = new URL(request.url());
      if (protocol !== "data:" && origin !== app.url) faults.push(`a request to ${request.url()}`);
    });
    await page.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) => console.error(`${event.violatedDirective} blocked ${event.blockedURI}`));
    });
    await use(app);
    if (info.status !== info.expectedStatus) await info.attach("console.log", { body: app.log.slice(-4000) });
    await app.dispose();
    expect(faults).toEqual([]);
  },
});
