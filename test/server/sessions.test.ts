import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { Board, UsageReport } from "../../src/server/schemas/board.ts";
import { Session } from "../../src/server/schemas/sessions.ts";
import { skipPostgres, usePostgres } from "../postgres.fixture.ts";
import { latch, noSandbox } from "../team.fixture.ts";
import { allFrames, framesOf, serve } from "./server.fixture.ts";
import { steps, teamOf } from "./stand-in.fixture.ts";

const ON = { team: { mode: "on" } };
const never = () => new Promise<never>(() => {});

test("curl starts a team and reads its board, by any member's id", async () => {
  const { url, developer, user, env } = await serve(teamOf(3));
  const curl = async (...args: string[]) => JSON.parse((await promisify(execFile)("curl", args, { env })).stdout);
  const body = JSON.stringify(await developer.request(ON), null, 2);
  const { session_id, status_path } = await curl(
    ...["-X", "POST", `${url}/managed-agents/v1/sessions`, "-H", `Authorization: Bearer ${developer.key}`],
    ...["-H", "Idempotency-Key: caching-comparison-2026-09-25", "-H", "Content-Type: application/json", "-d", body],
  );
  expect(status_path).toBe(`/managed-agents/v1/sessions/${session_id}`);
  const session = `/sessions/${session_id}`;
  expect(Session.parse(await user.reaches(session, "completed"))).toMatchObject({
    output: "All in.",
    can_steer: false,
  });

  const board = Board.parse(await curl(`${url}${status_path}/board`, "-H", `Authorization: Bearer ${user.key}`));
  expect(board.tasks.map(({ status }) => status)).toEqual(["done", "done", "done"]);
  expect((await user.get(`/sessions/${board.members[1].session_id}/board`)).tasks).toEqual(board.tasks);
  expect(UsageReport.parse(await user.get(`${session}/usage`))).toMatchObject({
    total: { calls: 6 },
    budget: { usd: 20 },
  });
  const alone = await developer.launch({ team: { mode: "off" } });
  expect(await user.send("GET", `${alone}/board`)).toMatchObject({ status: 404, body: { code: "not_found" } });
});

describe.each(["SQLite", "PostgreSQL"])("on %s", (engine) => {
  const postgres = engine === "PostgreSQL" && !skipPostgres ? usePostgres() : undefined;
  const on = test.skipIf(engine === "PostgreSQL" && skipPostgres);

  on("concurrent repeats of a start make one session, and another body is refused", async () => {
    const { developer, model, env } = await serve(steps(), { databaseUrl: await postgres?.database() });
    const [request, headers] = [await developer.request(), { "idempotency-key": "once" }];
    const answers = await Promise.all(
      Array.from({ length: 8 }, () => developer.send("POST", "/sessions", request, headers)),
    );
    expect(answers).toEqual(Array(8).fill({ status: 202, body: answers[0].body }));
    await developer.reaches(`/sessions/${answers[0].body.session_id}`, "completed");
    expect([model.heard.length, readdirSync(join(env.TEAMLOOM_HOME, "workspaces")).length]).toEqual([1, 1]);
    const other = await developer.send("POST", "/sessions", { ...request, message: "Other." }, headers);
    expect(other).toMatchObject({ status: 409, body: { code: "idempotency_conflict" } });
  });

  on("an agent is versioned, and a session keeps the version and roster that it began with", async () => {
    const { developer, admin, model } = await serve(steps(), { databaseUrl: await postgres?.database() });
    const member = await developer.agent({ name: "checker", description: "ROSTER-NOTE" });
    const vault = await admin.post("/vaults", { name: "V", key_ids: [developer.id], secrets: { A: "made-up-a" } });
    expect(await admin.send("PATCH", `/vaults/${vault.id}`, { secrets: { A: null, B: "made-up-b" } })).toMatchObject({
      body: { secret_names: ["B"] },
    });
    const first = await developer.post("/agents", {
      name: "Lead",
      system: "FIRST",
      vault_ids: [vault.id],
      multiagent: { agents: [{ id: member }] },
    });
    const session = await developer.launch({ agent_id: first.id });
    await developer.reaches(session, "completed");
    const path = `/agents/${first.id}`;
    expect((await developer.send("PUT", path, { ...first, system: "SECOND" })).body).toMatchObject({ version: 2 });
    expect((await developer.send("PUT", path, first)).status).toBe(409);
    expect(await developer.get(`${path}?version=1`)).toEqual(first);
    const page = await developer.get(`${path}/versions?limit=1`);
    expect(await developer.get(`${path}/versions?page_token=${page.next_page_token}`)).toEqual({
      data: [first],
      next_page_token: null,
    });
    await developer.send("DELETE", path);

    await developer.post(`${session}/events`, { message: "More." });
    expect(await developer.reaches(session, "completed")).toMatchObject({
      agent: { version: 1 },
      vault_ids: [vault.id],
    });
    expect(model.heard[1].raw).toMatch(/FIRST/);
    expect(model.heard[1].raw).toMatch(/ROSTER-NOTE/);
  });
});

test("events page both ways and filter, and a stream that keeps reconnecting has no gap or repeat", async () => {
  const { developer, user } = await serve(teamOf(6, () => sleep(150)));
  const session = await developer.launch(ON);
  const streamed: string[] = [];
  for (let before = -1; streamed.length > before; ) {
    before = streamed.length;
    const headers = { accept: "text/event-stream", "last-event-id": streamed.at(-1) ?? "0" };
    for await (const { id } of framesOf(await user.raw("GET", `${session}/events?until=ended`, undefined, headers)))
      if (id && streamed.push(id) % 7 === 0) break;
  }
  await user.reaches(session, "completed");
  const paged = async (query: string) => {
    const found = [];
    for (let token = ""; token !== null; ) {
      const page = await user.get(`${session}/events?limit=10&${query}${token && `&page_token=${token}`}`);
      found.push(...page.data);
      token = page.next_page_token;
    }
    return found;
  };
  const all = await paged("");
  expect(streamed.length).toBeGreaterThan(50);
  expect(streamed).toEqual(all.slice(0, streamed.length).map(({ id }) => id));
  expect(all.slice(streamed.length).every(({ type }) => type === "workspace.snapshot")).toBe(true);
  expect((await paged("order=desc")).reverse()).toEqual(all);
  const member = (await user.get(`${session}/members`)).data[1].id;
  expect(await paged(`member=${member}`)).toEqual(all.filter((event) => event.session === member));
  const team = (await paged("filter=team")).map(({ type }) => type);
  expect(team).toContain("task.finished");
  expect(team).not.toContain("model.replied");
});

test("progress has no id and comes before its reply", async () => {
  const { developer } = await serve(steps({ pieces: ["", "", "One", " two"] }));
  const frames = await allFrames(await developer.raw("GET", `${await developer.launch()}/events/stream?until=ended`));
  const seen = frames
    .filter(({ data }) => data.type.startsWith("model."))
    .map(({ id, data }) => (id ? data.type : data.progress.text));
  expect(seen).toEqual(["One", " two", "model.replied"]);
});

test("a stream that nobody reads holds up nothing, and loses nothing", async () => {
  const { developer, user } = await serve(never);
  const session = await developer.launch();
  await developer.reaches(session, "running");
  const slow = await user.raw("GET", `${session}/events/stream?types=mail.sent`);
  for (let at = 0; at < 60; at++) await developer.post(`${session}/events`, { message: "m".repeat(300_000) });
  let count = 0;
  for await (const _ of framesOf(slow)) if (++count === 61) break;
  expect(count).toBe(61);
  await vi.waitFor(async () =>
    expect(await (await user.raw("GET", "/metrics")).text()).toContain("teamloom_event_streams 0"),
  );
});

test("sessions past the limit queue, and each can be cancelled, resumed and deleted", async () => {
  const held = latch();
  const { developer, env } = await serve(
    ({ raw }) => (raw.includes("Hold.") ? held.opened.then(() => "Done.") : "Done."),
    { maxSessions: 1 },
  );
  const [first, second, third] = [
    await developer.launch({ message: "Hold." }),
    await developer.launch(),
    await developer.launch(),
  ];
  await developer.reaches(first, "running");
  expect((await developer.get("/sessions?status=queued")).data).toHaveLength(2);
  expect((await developer.send("DELETE", first)).status).toBe(409);
  expect((await developer.send("POST", `${first}/resume`)).status).toBe(409);
  await developer.post(`${second}/cancel`);
  await developer.post(`${first}/cancel`);
  await developer.reaches(third, "completed");
  expect(await developer.get(second)).toMatchObject({ status: "cancelled", usage: { calls: 0 } });
  held.open();
  await developer.post(`${first}/resume`);
  await developer.reaches(first, "completed");
  expect((await developer.send("DELETE", first)).status).toBe(204);
  expect((await developer.send("GET", first)).status).toBe(404);
  expect(readdirSync(join(env.TEAMLOOM_HOME, "workspaces"))).toHaveLength(2);
});

test("a budget pauses a session, and a larger one resumes it", async () => {
  const { developer } = await serve(steps([["glob", { pattern: "*" }]]));
  const session = await developer.launch({ budget: { calls: 1 } });
  await developer.reaches(session, "paused");
  await developer.post(`${session}/resume`, { budget: { calls: 5 } });
  expect(await developer.reaches(session, "completed")).toMatchObject({ budget: { calls: 5 } });
});

test("a member can be written to and stopped", async () => {
  let stuck = true;
  const { developer, model } = await serve(teamOf(1, () => stuck && never()));
  const session = await developer.launch(ON);
  await vi.waitFor(() => expect(model.heard.some(({ task }) => task)).toBe(true), { timeout: 20_000 });
  expect(await developer.post(`${session}/events`, { to: "self-1", message: "Hello." })).toEqual({
    message: "Sent to self-1.",
  });
  expect((await developer.send("POST", `${session}/events`, { to: "nobody", message: "Hello." })).body.details).toEqual(
    { field: "to" },
  );
  stuck = false;
  await developer.post(`${session}/members/self-1/stop`);
  await developer.reaches(session, "completed");
  expect((await developer.get(`${session}/members`)).data[1]).toMatchObject({ name: "self-1", state: "stopped" });
});

test.skipIf(noSandbox)("a setup command that fails says why, and one that hangs ends with a cancel", async () => {
  const { developer, env } = await serve(steps(), { maxSessions: 1 });
  const hanging = await developer.launch({
    environment_id: await developer.environment({ setup_command: "touch began; sleep 600" }),
  });
  await vi.waitFor(
    () => expect(readdirSync(join(env.TEAMLOOM_HOME, "workspaces"), { recursive: true }).join()).toContain("began"),
    { timeout: 20_000 },
  );
  const failing = await developer.launch({
    environment_id: await developer.environment({ setup_command: "echo broken; exit 3" }),
  });
  await developer.post(`${hanging}/cancel`);
  expect((await developer.reaches(failing, "failed")).reason).toContain("exited with 3:\nbroken");
  expect(await developer.get(hanging)).toMatchObject({ status: "cancelled" });
});
