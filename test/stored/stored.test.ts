import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { Agent, Sessions } from "../../src/index.ts";
import { createLog } from "../../src/server/log.ts";
import { startServer } from "../../src/server/server.ts";
import { calls, type ScriptRequest, says, thinks } from "../../src/testing.ts";
import { modelServer } from "../model-server.fixture.ts";
import { clientOf, serve } from "../server/server.fixture.ts";
import { done, hang, heard, latch, nameIn, parts, scratch, spawn, task } from "../team.fixture.ts";

// Each release leaves a store here that every later one must open, whole, and resume. Those files never change.
// TEAMLOOM_WRITE_STORE=1 npx vitest run test/stored writes the one for the version in package.json.

const HERE = import.meta.dirname;
const MODELS = { model: "openai-compatible/leader", teammateModel: "openai-compatible/mate" };
const SERVER_ENV = { TEAMLOOM_VAULT_KEY: "0".repeat(64) };
const leader = ({ step }: ScriptRequest) => {
  const graph = [
    task("a"),
    task("b", { assignee: "ann", blocked_on: ["T1"] }),
    task("c", { kind: "review", blocked_on: ["T2"] }),
  ];
  return step
    ? says("Over.")
    : [thinks("Split it."), spawn("ann"), calls("post", { kind: "notice", text: "Port 4711." }), ...graph];
};

async function contentsOf(env, id: string, api: ReturnType<typeof clientOf>) {
  const sessions = await Sessions.open({ env });
  onTestFinished(() => sessions.close());
  const { as_of: _, ...board } = await sessions.board(id);
  const lists = await Promise.all(["/agents", "/environments", "/vaults"].map(api.get));
  return { board, events: await sessions.events(id), usage: await sessions.usage(id), lists };
}

const releases = readdirSync(HERE).flatMap((name) => /^(.+)\.db$/.exec(name)?.[1] ?? []);

describe.each(releases)("the store of release %s", (release) => {
  test("opens whole, and its paused team goes on", async () => {
    const { id, key, contents } = JSON.parse(readFileSync(join(HERE, `${release}.json`), "utf8"));
    const { env } = scratch();
    mkdirSync(env.TEAMLOOM_HOME);
    copyFileSync(join(HERE, `${release}.db`), join(env.TEAMLOOM_HOME, "teamloom.db"));
    const server = await startServer({ port: 0, env: { ...env, ...SERVER_ENV }, log: createLog("silent") });
    onTestFinished(server.close);
    expect(await contentsOf(env, id, clientOf(server.url, key))).toMatchObject(contents);

    const { url, mate } = await modelServer({ leader, mate: () => done() });
    expect((await new Agent({ baseUrl: url }).resume(id, { env })).status).toBe("completed");
    expect(mate.requests).toHaveLength(2);
    expect(heard(mate.requests[0])).toMatch(/Port 4711[\s\S]*The first result[\s\S]*Mind the gap/);
  });
});

if (process.env.TEAMLOOM_WRITE_STORE) {
  test("this release's store is written", async () => {
    const working = latch();
    const stall = (request: ScriptRequest) =>
      request.last.includes("<tl:task") ? (working.open(), hang(request)) : says("Ready.");
    const { url } = await modelServer({
      leader,
      mate: (request) =>
        nameIn(request) === "ann" ? stall(request) : parts({ T1: [done("The first result.")] })(request),
    });
    const server = await serve(undefined, { env: SERVER_ENV });
    const { env, admin } = server;
    await admin.post("/vaults", { name: "Deploy", secrets: { TOKEN: "made-up-secret" } });
    // Without a folder, so that the store names no path.
    const session = new Agent({ ...MODELS, baseUrl: url }).session(undefined, { env, team: { mode: "on" } });
    const paused = session.send("Build it.");
    await working.opened;
    await session.close();
    await paused;
    const sessions = await Sessions.open({ env });
    await sessions
      .command(session.id, { type: "message", to: "ann", text: "Mind the gap." })
      .finally(() => sessions.close());

    const stored = { id: session.id, key: admin.key, contents: await contentsOf(env, session.id, admin) };
    writeFileSync(join(HERE, `${manifest.version}.json`), JSON.stringify(stored), { flag: "wx" });
    const file = new Sqlite(join(env.TEAMLOOM_HOME, "teamloom.db"));
    file.prepare("vacuum into ?").run(join(HERE, `${manifest.version}.db`));
    file.close();
    expect(stored.contents.board.tasks.map(({ status }) => status)).toEqual(["done", "claimed", "open"]);
  });
}
