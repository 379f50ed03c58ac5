import { execFileSync } from "node:child_process";
import { join, resolve } from "node:path";
import { build } from "vite";

const root = join(import.meta.dirname, "..");

/** Builds the page, mcpform and the fixture server, unless MCPFORM_E2E_BIN names a folder that has the two programs. */
export default async function setup() {
  const given = process.env.MCPFORM_E2E_BIN;
  const bin = (process.env.MCPFORM_E2E_BIN = resolve(root, given ?? ".bin"));
  if (given) return;
  await build({ root, logLevel: "warn" });
  for (const [name, source] of [["mcpform", "./cmd/mcpform"], ["fixture", "./internal/fixture/server"]] as const) {
    execFileSync("go", ["build", "-o", join(bin, name), source], { cwd: join(root, ".."), env: { ...process.env, CGO_ENABLED: "0" }, stdio: "inherit" });
  }
}
