import { cp, mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const BRIEF = `Make top() in src/top.js faster. Try three competing approaches, each in a file of its own, and test and benchmark each as README.md says. Have another teammate review each one and rerun its numbers. Then decide, put the winner in place, and report the timings.`;

/** Copies the example project to a new temporary folder, and gives its path. */
export async function copyProject(): Promise<string> {
  const copy = await realpath(await mkdtemp(join(tmpdir(), "teamloom-demo-")));
  await cp(fileURLToPath(new URL("../../../demo", import.meta.url)), copy, { recursive: true });
  return copy;
}
