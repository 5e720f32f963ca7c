import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { Agent, type SessionOptions, Sessions } from "../src/index.ts";
import { calls, type Script, type ScriptRequest, type Step, scripted } from "../src/testing.ts";
import { probeSandbox } from "../src/workspace/sandbox.ts";

/** A project folder and a home of their own, which go when the test ends. */
export function scratch(files: Record<string, string> = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "teamloom-")));
  onTestFinished(() => rmSync(base, { recursive: true, force: true }));
  const [dir, home] = [join(base, "project"), join(base, "home")];
  for (const folder of [dir, home]) mkdirSync(folder);
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  };
  for (const [path, text] of Object.entries(files)) write(path, text);
  return {
    dir,
    home,
    env: { PATH: process.env.PATH, HOME: home, TEAMLOOM_HOME: join(home, ".teamloom") },
    write,
    read: (path: string) => readFileSync(join(dir, path), "utf8"),
    /** Writes the user's own settings. */
    settings: (settings: object) => write("../home/.teamloom/settings.json", JSON.stringify(settings)),
  };
}

interface Cast extends SessionOptions {
  leader: Script;
  /** Plays every teammate. Children run on their parent's model. */
  mate?: Script;
  files?: Record<string, string>;
  settings?: object;
}

/** A session in a scratch project, with the real engine, store and tools. Only its models are scripted. */
export async function team({ leader: leaderScript, mate: mateScript = [], files, settings, ...options }: Cast) {
  const place = scratch(files);
  if (settings) place.settings(settings);
  const [leader, mate] = [scripted(leaderScript, { name: "leader" }), scripted(mateScript, { name: "mate" })];
  const agent = new Agent({ model: leader, teammateModel: mate });
  const session = agent.session(place.dir, { env: place.env, ...options });
  const sessions = await Sessions.open({ env: place.env });
  onTestFinished(async () => {
    await session.close();
    await sessions.close();
  });
  return { ...place, agent, session, sessions, leader, mate, board: () => sessions.board(session.id) };
}

/** The label of the task that a request's sender was last given. */
export function taskIn({ messages }: ScriptRequest) {
  const texts = messages.flatMap((message) => (message.role === "user" ? message.text : []));
  return [...texts.join("\n").matchAll(/<tl:task label="(T\d+)"/g)].at(-1)?.[1];
}

/** The name of the teammate that sent a request. */
export function nameIn({ opening }: ScriptRequest) {
  return /You are (.+?)\. You can write to/.exec(opening)?.[1];
}

/** Never answers, until the call is aborted. */
export function hang({ signal }: { signal: AbortSignal }): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

/** A `create_task` call. */
export function task(title: string, more = {}) {
  return calls("create_task", { title, description: `Do ${title}.`, ...more });
}

/** The `update_task` call that finishes the caller's task. */
export function done(summary = "Done.", more = {}) {
  return calls("update_task", { status: "done", summary, ...more });
}

export function spawn(name: string, more = {}) {
  return calls("spawn_teammate", { name, prompt: `You are the ${name}.`, ...more });
}

/** Plays each teammate from a list of its own, chosen by its name or else by its task's label. */
export function parts(lists: Record<string, (Step | ((request: ScriptRequest) => Step | Promise<Step>))[]>) {
  return (request: ScriptRequest) => {
    const who = [nameIn(request), taskIn(request)].find((key) => key && key in lists);
    const step = lists[who ?? ""]?.[request.step];
    if (!step) throw new Error(`no step ${request.step} for ${who ?? nameIn(request)}, who was told: ${request.last}`);
    return typeof step === "function" ? step(request) : step;
  };
}

/** All that a request's sender has been told, tool results included. */
export function heard(request: ScriptRequest | undefined) {
  const texts = request?.messages.flatMap((message) => {
    if (message.role === "tool") return message.results.map(({ text }) => text);
    return message.role === "user" ? message.text : [];
  });
  return texts?.join("\n") ?? "";
}

/** A promise that the test settles, to hold one side of a race. */
export function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** Whether a test that needs the sandbox has to be skipped here. */
export const noSandbox = !process.env.TEAMLOOM_TEST_ALL && "unavailable" in (await probeSandbox());
