// Whatever is measured runs in a process of its own, in a temporary home, with none of the user's keys or settings.
import { execFile } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const TIMEOUT_MS = 300_000;

export const benchFile = (name) => fileURLToPath(new URL(name, import.meta.url));

export const CLI = benchFile("../dist/cli/main.js");

export const MODEL = "openai-compatible/bench-model";

export async function withHome(work) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "teamloom-bench-")));
  try {
    return await work(home);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

export function environmentAt(home) {
  const keys = ["ANTHROPIC", "OPENAI", "GEMINI", "OPENROUTER"].map((provider) => [`${provider}_API_KEY`, "made-up"]);
  return { PATH: process.env.PATH, HOME: home, NODE_ENV: "production", ...Object.fromEntries(keys) };
}

/** Gives what the program printed. */
export async function runNode(args, home, options) {
  const limits = { timeout: TIMEOUT_MS, killSignal: "SIGKILL", maxBuffer: Number.POSITIVE_INFINITY };
  const running = promisify(execFile)(process.execPath, args, { env: environmentAt(home), ...limits, ...options });
  running.child.stdin.end();
  return (await running).stdout;
}

export const lastJsonLine = (text) => JSON.parse(text.trim().split("\n").at(-1));
