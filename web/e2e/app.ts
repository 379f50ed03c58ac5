import { execFile, execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, test, type Page } from "@playwright/test";

/** A scratch home with a git project, and the real console serving it. */
export class App {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "mcpform-")));
  readonly dir = join(this.home, "project");
  /** The folder of mcpform and fixture. */
  readonly bin = process.env.MCPFORM_E2E_BIN ?? "";
  /** What mcpform runs with. Change it before the first open. Programs in HOME/bin come first on PATH. */
  readonly env: Record<string, string> = {
    HOME: this.home,
    PATH: [join(this.home, "bin"), this.bin, process.env.PATH].join(delimiter),
    MCPFORM_KEYRING: "off",
    DOCKER_HOST: `unix://${join(this.home, "no-engine")}`,
    MCPFORM_CATALOG: join(this.home, "no-catalog.json"),
  };
  url = "";
  token = "";
  /** The console's standard error. */
  log = "";
  private server?: ChildProcess;
  private children: ChildProcess[] = [];

  constructor(private page: Page) {
    this.write("mcpform.hcl", "");
    execFileSync("git", ["init", "-q"], { cwd: this.dir, env: this.env });
  }

  /** Writes a file of the project. The home folder is "..". */
  write(name: string, text: string, mode = 0o644) {
    const path = resolve(this.dir, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode });
    return path;
  }

  read(name: string) {
    return readFileSync(resolve(this.dir, name), "utf8");
  }

  /** Runs mcpform to its end and gives its output. It throws unless that exits with 0. */
  async run(args: string[], input = "") {
    const running = promisify(execFile)(join(this.bin, "mcpform"), args, { cwd: this.dir, env: this.env });
    running.child.stdin?.on("error", () => undefined).end(input);
    return (await running).stdout;
  }

  /** Starts a program in the project, and ends it with the test. */
  spawn(program: string, args: string[]) {
    const child = spawn(program, args, { cwd: this.dir, env: this.env });
    this.children.push(child);
    return child;
  }

  /** Starts the console. After stop, it comes back at the same address. */
  async start() {
    const server = (this.server = this.spawn("mcpform", ["ui", "--no-open", "--listen", this.url ? new URL(this.url).host : "127.0.0.1:0"]));
    server.stderr.on("data", (chunk: Buffer) => (this.log += chunk.toString()));
    const link = await new Promise<URL>((found, fail) => {
      let said = "";
      server.stdout.on("data", (chunk: Buffer) => {
        const address = /(http:\S+)\n/.exec((said += chunk.toString()))?.[1];
        if (address) found(new URL(address));
      });
      server.on("error", fail).on("close", () => fail(new Error(`mcpform ui ended: ${this.log}`)));
    });
    this.url = link.origin;
    this.token = this.env.MCPFORM_TOKEN ?? decodeURIComponent(link.hash.replace("#token=", ""));
  }

  async stop(signal: NodeJS.Signals = "SIGTERM") {
    if (this.server) await end(this.server, signal);
    this.server = undefined;
  }

  /** Goes to a page, logged in. It starts the console if that is not running. */
  async open(path = "/") {
    if (!this.server) await this.start();
    await this.page.request.post(`${this.url}/api/v1/auth/login`, { data: { token: this.token }, failOnStatusCode: true });
    await this.page.goto(this.url + path);
    await expect(this.page.getByRole("heading", { level: 1 })).toBeVisible();
  }

  /** Calls a route under /api/v1 with the token. It throws unless that succeeds. */
  async api<T = unknown>(method: string, path: string, data?: unknown): Promise<T> {
    if (!this.server) await this.start();
    const response = await this.page.request.fetch(`${this.url}/api/v1${path}`, { method, data, headers: { Authorization: `Bearer ${this.token}` }, failOnStatusCode: true });
    return JSON.parse((await response.text()) || "null") as T;
  }

  /** Fails on anything that axe finds serious or critical. */
  async axe() {
    const { violations } = await new AxeBuilder({ page: this.page }).setLegacyMode().options({ resultTypes: ["violations"], preload: false }).analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`))).toEqual([]);
  }

  /** Saves NAME.png in MCPFORM_SHOTS, or else with the test's results. */
  async screenshot(name: string) {
    await this.page.evaluate(() => scrollTo(0, 0));
    await this.page.screenshot({ path: join(process.env.MCPFORM_SHOTS ?? test.info().outputDir, `${name}.png`), fullPage: true });
  }

  /** Takes a screenshot, runs axe and refuses sideways scrolling: dark at 400 px, then light and wide. */
  async check(name: string) {
    for (const [colorScheme, width] of [["dark", 400], ["light", 1280]] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.setViewportSize({ width, height: 800 });
      await this.screenshot(`${name}-${colorScheme}`);
      await this.axe();
      expect(await this.page.evaluate(() => document.documentElement.scrollWidth), "the page's width").toBeLessThanOrEqual(width);
    }
  }

  async dispose() {
    await Promise.all(this.children.map((child) => end(child, "SIGTERM")));
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function end(child: ChildProcess, signal: NodeJS.Signals) {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  const timer = setTimeout(() => child.kill("SIGKILL"), 10_000);
  child.kill(signal);
  await once(child, "exit");
  clearTimeout(timer);
}
