// A user of mcpform, for the conformance suite's client scenarios: login-driver.mjs MCPFORM URL.
import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [program, url] = process.argv.slice(2);
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const home = mkdtempSync(join(tmpdir(), "login")), cwd = join(home, "project");
const env = { PATH: process.env.PATH, HOME: home, MCPFORM_KEYRING: "off", CLIENT_SECRET: context.client_secret ?? "" };

// run plays the browser too, by fetching the address that login prints.
function run(...args) {
  const child = spawn(program, args, { cwd, env });
  let output = "", opened = false;
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (data) => {
      process.stderr.write(data);
      const address = (output += data).match(/^ {2}(http:\/\/(localhost|127\.0\.0\.1):\S+)\n/m)?.[1];
      if (address && !opened) {
        opened = true;
        fetch(address).catch(() => {});
      }
    });
  }
  return new Promise((resolve) => child.on("close", (code) => resolve({ code, output })));
}

const id = process.env.MCP_CONFORMANCE_SCENARIO === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : context.client_id;
const block = id ? `oauth {\nclient_id = "${id}"\n${context.client_secret ? 'client_secret = env("CLIENT_SECRET")\n' : ""}}\n` : "";
mkdirSync(cwd);
writeFileSync(join(cwd, "mcpform.hcl"), `server "http" "s" {\nurl = "${url}"\n${block}}\n`);

let result = await run("apply", "-y");
for (let logins = 0; result.code === 0; logins++) {
  result = await run("call", "s", "test-tool");
  if (logins === 3 || !result.output.includes("mcpform login")) break;
  result = await run("login", "s", "--no-open", "--timeout=15s");
}
rmSync(home, { recursive: true });
process.exit(result.code);
