// Prints the time from a command's start until its page shows a text. console.go gives the arguments.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { connect } = require("node:net");
const { setTimeout: sleep } = require("node:timers/promises");

const [playwright, executablePath, port, fragment, text, program, ...args] = process.argv.slice(1);

async function listening() {
  const socket = connect(Number(port), "127.0.0.1");
  return once(socket, "connect").then(() => true, () => false).finally(() => socket.destroy());
}

async function main() {
  // What a page wants from the network fails at once, so that no tool waits for it.
  const browser = await require(playwright).chromium.launch({
    executablePath,
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  const page = await browser.newPage();
  await sleep(1000); // The browser's own start is over by then.
  const start = performance.now();
  const child = spawn(program, args, { stdio: "ignore", detached: true });
  const ended = once(child, "exit");
  try {
    while (!(await listening())) {
      if (child.exitCode !== null || performance.now() - start > 30000) throw new Error(`${program} did not listen`);
      await sleep(5);
    }
    await page.goto(`http://127.0.0.1:${port}/${fragment}`, { waitUntil: "commit" });
    await page.waitForFunction((wanted) => document.body?.innerText.includes(wanted), text, { polling: "raf" });
    process.stdout.write(`${(performance.now() - start).toFixed(1)}ms`);
  } finally {
    await browser.close();
    if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
    await ended;
  }
}

main();
