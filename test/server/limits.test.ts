import { existsSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SERVER_LIMITS } from "../../src/server/limits.ts";
import { skipPostgres, usePostgres } from "../postgres.fixture.ts";
import { allFrames, type clientOf, serve } from "./server.fixture.ts";
import { steps, teamOf } from "./stand-in.fixture.ts";

function lower(limits: Partial<Record<keyof typeof SERVER_LIMITS, number>>) {
  const before = { ...SERVER_LIMITS };
  Object.assign(SERVER_LIMITS, limits);
  onTestFinished(() => void Object.assign(SERVER_LIMITS, before));
}

async function pagesOf(client: ReturnType<typeof clientOf>, path: string) {
  const pages = [await client.get(path)];
  while (pages.at(-1).next_page_token)
    pages.push(await client.get(`${path}&page_token=${pages.at(-1).next_page_token}`));
  return pages.map(({ data }) => data);
}

/** For leaving the store as a crash would. */
function tamper(home: string, statement: string) {
  const db = new Sqlite(join(home, "teamloom.db"));
  db.exec(statement);
  db.close();
}

test("one stream or queued session too many gets 429, until there is room", async () => {
  lower({ streams: 2, queuedSessions: 1 });
  const { developer } = await serve(steps(), { maxSessions: 0 });
  const start = ["POST", "/sessions", await developer.request(), { "idempotency-key": "first" }] as const;
  const session = `/sessions/${(await developer.send(...start)).body.session_id}`;
  const open = () => developer.raw("GET", `${session}/events/stream`);
  const streams = [await open(), await open()];
  for (const refused of [await open(), await developer.raw("POST", "/sessions", start[2])]) {
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "5"]);
    expect(await refused.json()).toMatchObject({ code: "too_many" });
  }
  expect((await developer.send(...start)).status).toBe(202);

  await streams[0].body?.cancel();
  await vi.waitFor(async () => expect((await open()).status).toBe(200), { timeout: 10_000 });
  await developer.post(`${session}/cancel`);
  await developer.launch();
});

describe.each(["SQLite", "PostgreSQL"])("on %s", (engine) => {
  const postgres = engine === "PostgreSQL" && !skipPostgres ? usePostgres() : undefined;
  test.skipIf(engine === "PostgreSQL" && skipPostgres)(
    "a page ends early at its size, and the pages still hold everything",
    async () => {
      const long = "é".repeat(150_000);
      const { developer } = await serve(steps(long), { databaseUrl: await postgres?.database() });
      const session = await developer.launch();
      await developer.reaches(session, "completed");
      const { data: all } = await developer.get(`${session}/events`);
      const agents = [];
      for (let made = 0; made < 3; made++) agents.unshift(await developer.agent({ system: long }));

      lower({ pageBytes: 200_000 });
      const pages = await pagesOf(developer, `${session}/events?order=asc`);
      expect(pages.flat()).toEqual(all);
      expect(pages.find((page) => page.some(({ type }) => type === "model.replied"))).toHaveLength(1);
      expect((await pagesOf(developer, `${session}/events?order=desc`)).flat()).toEqual(all.toReversed());
      const frames = await allFrames(await developer.raw("GET", `${session}/events/stream?until=ended`));
      expect(frames.map(({ data }) => data)).toEqual(all);
      const listed = await pagesOf(developer, "/agents?limit=100");
      expect(listed.slice(0, 3).map((page) => page.map(({ id }) => id))).toEqual(agents.map((id) => [id]));
      expect((await developer.get("/sessions?status=completed")).data).toHaveLength(1);
    },
  );
});

test("a run that lost its owner is listed under the status that it reads", async () => {
  const { developer, env } = await serve(steps(), { maxSessions: 0 });
  await developer.launch();
  tamper(
    env.TEAMLOOM_HOME,
    `update trees set status = 'running';
     update views set data = json_set(data, '$.status', 'running') where kind = 'run'`,
  );
  expect((await developer.get("/sessions?status=running")).data).toEqual([]);
  expect((await developer.get("/sessions?status=queued")).data).toMatchObject([{ status: "queued" }]);
});

test("a launch that was cut short before its record is not run as one of the command line's", async () => {
  const { developer, env, another, model } = await serve(steps(), { maxSessions: 0 });
  const cutShort = await developer.launch({ message: "Cut short." });
  tamper(env.TEAMLOOM_HOME, "delete from launches");
  const whole = await developer.launch();
  await another({ local: true, maxSessions: 1 });
  await developer.reaches(whole, "completed");
  expect(model.heard).toHaveLength(1);
  expect((await developer.send("GET", cutShort)).status).toBe(404);
});

test("only an Admin's folder gets snapshots", async () => {
  const { admin, env, dir } = await serve(steps([["write", { file_path: "a.txt", content: "a" }]]));
  await admin.reaches(await admin.launch(), "completed");
  expect(existsSync(join(env.TEAMLOOM_HOME, "history"))).toBe(false);
  const session = await admin.launch({
    environment_id: await admin.environment({ workspace: { type: "folder", path: dir } }),
  });
  await admin.reaches(session, "completed");
  expect((await admin.get(`${session}/events?types=workspace.snapshot`)).data[0]).toMatchObject({ edge: "before" });
});

test("isolated work is merged without snapshots, ignored files included", async () => {
  const { developer } = await serve(teamOf(2));
  const agent_id = await developer.agent({ multiagent: { team: { mode: "on" }, isolation: "worktree" } });
  const session = await developer.launch({ agent_id, files: [{ path: ".gitignore", content: "T1.md" }] });
  await developer.reaches(session, "completed");
  expect((await developer.get(`${session}/deliverables`)).data.map(({ path }) => path)).toEqual(["T1.md", "T2.md"]);
});
