import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, vi } from "vitest";
import { scratch } from "../team.fixture.ts";
import { MODEL, type Play, standIn } from "./stand-in.fixture.ts";

const CLI = resolve("dist/cli/main.js");

/** The built command, with a home of its own. */
export async function machine(play: Play) {
  const { env, dir } = scratch();
  const model = await standIn(play);
  const flags = ["--model", MODEL, "--base-url", model.url];
  const run = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, [CLI, ...args], { env, cwd: dir })).stdout;
  async function serve(...more: string[]) {
    const child = spawn(process.execPath, [CLI, "serve", "--port", "0", ...flags, ...more], {
      env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const exited = once(child, "exit");
    const stop = async (signal: NodeJS.Signals) => {
      child.kill(signal);
      return (await exited)[0];
    };
    onTestFinished(() => stop("SIGKILL"));
    let printed = "";
    child.stdout.on("data", (piece) => {
      printed += piece;
    });
    await vi.waitFor(() => expect(printed).toMatch(/Listening on .*\n/), { timeout: 30_000 });
    return { url: String(/Listening on (.*)/.exec(printed)?.[1]), key: /tlk_\S+/.exec(printed)?.[0], stop };
  }
  return { env, model, flags, run, serve };
}
