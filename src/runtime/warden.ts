import { spawn } from "node:child_process";
import type { Socket } from "node:net";

/** Reads lines of `PID DEADLINE`, or `PID` to spare one, and ends with its input. */
const PROGRAM = `
const deadlines = new Map();
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const [pid, deadline] = line.split(" ").map(Number);
  if (deadline) deadlines.set(pid, deadline);
  else deadlines.delete(pid);
});
setInterval(() => {
  const now = Number(process.hrtime.bigint() / 1000000n);
  for (const [pid, deadline] of deadlines) {
    if (now < deadline) continue;
    deadlines.delete(pid);
    try { process.kill(-pid, "SIGKILL"); } catch {}
  }
}, 100).unref();`;

/** A process of its own, in a session of its own, so that it acts while this one is stopped or stuck. */
let warden: Socket | undefined;

/** A clock that cannot be set, and that all processes of a machine share. */
export function steadyMs(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

/** Has a process group killed at a time of `steadyMs`, unless a later call puts that off. Resolves once it is told. */
export function killAt(pid: number, deadline: number): Promise<void> {
  return new Promise((resolve, reject) => {
    warden ??= startWarden();
    warden.write(`${pid} ${deadline}\n`, (error) => (error ? reject(error) : resolve()));
  });
}

export function spare(pid: number): void {
  warden?.write(`${pid}\n`);
}

function startWarden(): Socket {
  const child = spawn(process.execPath, ["--eval", PROGRAM], {
    argv0: "teamloom-warden",
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const input = child.stdin as Socket;
  const gone = (): void => {
    if (warden === input) warden = undefined;
  };
  child.on("error", gone).on("exit", gone).unref();
  return input.on("error", gone).unref();
}
