import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect, onTestFinished, vi } from "vitest";
import type { StreamedEvent } from "../../src/server/schemas/sessions.ts";
import type { Script } from "../../src/testing.ts";
import { skipSandbox } from "../../src/workspace/workspace.fixture.ts";
import { CLI, cliProject } from "../cli.fixture.ts";
import { modelServer } from "../model-server.fixture.ts";
import { skipPostgres } from "../postgres.fixture.ts";

/** In a pid namespace of its own, a process sees no other worker's commands and can kill none, as on another machine. */
const APART = ["--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"];

export const skipCluster =
  skipPostgres ||
  skipSandbox ||
  (spawnSync("unshare", [...APART, "true"]).status !== 0 && process.env.TEAMLOOM_TEST_ALL !== "1");

export function eventually<Result>(check: () => Result | Promise<Result>) {
  return vi.waitFor(check, { timeout: 40_000, interval: 50 });
}

/** Starts servers and workers from the built CLI, on one database and one home, with a scripted team behind HTTP. */
export async function cluster(databaseUrl: string, scripts: { leader: Script; mate: Script }) {
  const project = cliProject({}, { TEAMLOOM_DATABASE_URL: databaseUrl });
  const models = await modelServer(scripts);
  let key: string;

  async function machine(args: string[], ready: RegExp) {
    const child = spawn("unshare", [...APART, process.execPath, CLI, ...args], { cwd: project.dir, env: project.env });
    const ended = once(child, "close");
    onTestFinished(async () => void (child.kill("SIGKILL") && (await ended)));
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output += text;
      });
    }
    await eventually(() => expect(output).toMatch(ready));
    const pid = Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8"));
    const count = (message: string) => output.split(`"msg":"${message}"`).length - 1;
    return { output: () => output, count, signal: (name: NodeJS.Signals) => process.kill(pid, name), ended };
  }

  async function server() {
    const model = ["--model", "openai-compatible/leader", "--base-url", models.url];
    const started = await machine(["serve", "--port", "0", "--max-sessions", "0", ...model], /Listening on \S+\n/);
    key ??= /only this once: (\S+)/.exec(started.output())?.[1] as string;
    const base = `${/Listening on (\S+)/.exec(started.output())?.[1]}/managed-agents/v1`;

    async function ask(path: string, body?: object) {
      const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
      const response = await fetch(base + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
      return response;
    }
    const api = async (path: string, body?: object) => (await ask(path, body)).json();

    /** The array grows as the session's events are streamed. */
    async function watch(session: string) {
      const events: StreamedEvent[] = [];
      const body = (await ask(`/sessions/${session}/events/stream`)).body as ReadableStream;
      const frames = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      frames.pipeTo(new WritableStream({ write: ({ data }) => void events.push(JSON.parse(data)) })).catch(() => {});
      return events;
    }

    async function launch(message: string): Promise<string> {
      const agent = await api("/agents", { name: "team", teammate_model: "openai-compatible/mate" });
      const [environment] = (await api("/environments")).data;
      return (await api("/sessions", { agent_id: agent.id, environment_id: environment.id, message })).session_id;
    }
    return { ...started, api, watch, launch };
  }

  return { ...project, models, server, worker: () => machine(["worker"], /worker started/) };
}
