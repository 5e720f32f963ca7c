import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import type { Script } from "../src/testing.ts";
import { modelServer } from "./model-server.fixture.ts";
import { scratch } from "./team.fixture.ts";

/** The built CLI. `npm test` and `npm run build` keep it fresh. */
export const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

/** Retries an assertion until it holds. */
export function until<Result>(check: () => Result | Promise<Result>) {
  return vi.waitFor(check, { timeout: 30_000, interval: 25 });
}

/** A scratch project in which the CLI runs with nothing of this machine's environment but `PATH`. */
export function cliProject(files?: Record<string, string>, variables: Record<string, string> = {}) {
  const place = scratch(files);
  const env = { ...place.env, ...variables };

  /** Starts the CLI. `seen` grows as it prints, and `ended` resolves when it has exited. */
  function start(args: string[], input?: string | Buffer) {
    const child = spawn(process.execPath, [CLI, ...args], { cwd: place.dir, env });
    child.stdin.on("error", () => {}).end(input);
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        seen[name] += text;
      });
    }
    const ended = once(child, "close").then(([code]) => ({ code, ...seen, json: () => JSON.parse(seen.stdout) }));
    const kill = (signal: NodeJS.Signals) => {
      child.kill(signal);
      return ended;
    };
    onTestFinished(async () => void (await kill("SIGKILL")));
    return { child, seen, ended, kill, printed: (text: string) => until(() => expect(seen.stderr).toContain(text)) };
  }

  const cli = (...args: string[]) => start(args).ended;

  /** What a command that must succeed prints with `--json`. */
  async function json(...args: string[]) {
    const result = await cli(...args, "--json");
    expect(result.code, result.stderr).toBe(0);
    return result.json();
  }

  return { ...place, env, start, cli, json };
}

interface Cast {
  leader: Script;
  /** Plays every teammate. */
  mate?: Script;
  files?: Record<string, string>;
  settings?: object;
}

/** A project with a scripted team behind HTTP. `run` is the arguments that start it: add a brief. */
export async function cliTeam({ leader, mate = [], files, settings }: Cast) {
  const project = cliProject(files);
  if (settings) project.settings(settings);
  const server = await modelServer({ leader, mate });
  const models = ["--model", "openai-compatible/leader", "--teammate-model", "openai-compatible/mate"];
  return { ...project, server, run: ["run", ...models, "--base-url", server.url] };
}

/** A shell command whose grandchild sleeps, and a count of such grandchildren that also sees into a sandbox. */
export function sleeper() {
  const sleep = `sleep 50.${randomInt(1e9)}`;
  const processes = () => execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n");
  return {
    command: `sh -c '${sleep} & wait' & wait`,
    count: () => processes().filter((args) => args.trim() === sleep).length,
  };
}
