import { expect, test, vi } from "vitest";
import { latch } from "../team.fixture.ts";
import { machine } from "./machine.fixture.ts";
import { clientOf } from "./server.fixture.ts";
import { steps, teamOf } from "./stand-in.fixture.ts";

test.each([
  ["SIGTERM", 0],
  ["SIGKILL", null],
] as const)("after %s a restart finishes the team and still knows the idempotency key", async (signal, code) => {
  const held = latch();
  const { serve, model } = await machine(teamOf(3, ({ task }) => task !== "T1" && held.opened));
  const first = await serve();
  expect(first.url).toContain("//127.0.0.1:");
  const before = clientOf(first.url, first.key);
  const start = [
    "POST",
    "/sessions",
    await before.request({ team: { mode: "on" } }),
    { "idempotency-key": "once" },
  ] as const;
  const started = await before.send(...start);
  const session = `/sessions/${started.body.session_id}`;
  await vi.waitFor(async () => expect((await before.get(`${session}/board`)).tasks[0]?.status).toBe("done"), {
    timeout: 25_000,
  });
  const watching = (await before.raw("GET", `${session}/events/stream`)).text().catch(() => "");
  expect(await first.stop(signal)).toBe(code);
  await watching;

  held.open();
  const second = await serve();
  expect(second.key).toBeUndefined();
  const after = clientOf(second.url, first.key);
  expect(await after.send(...start)).toEqual(started);
  await after.reaches(session, "completed");
  expect((await after.get(`${session}/events?types=task.finished`)).data).toHaveLength(3);
  expect(model.heard.filter(({ task }) => task === "T1")).toHaveLength(1);
});

test("--local shows the command line's sessions, which only an Admin steers", async () => {
  const { serve, run, flags } = await machine(steps("First.", "Second."));
  const session = `/sessions/${JSON.parse(await run("run", "Go.", "--json", ...flags)).session_id}`;
  const plain = await serve();
  expect((await clientOf(plain.url, plain.key).send("GET", session)).status).toBe(404);
  await plain.stop("SIGTERM");

  const { url } = await serve("--local");
  const made = JSON.parse(await run("keys", "create", "ci", "--role", "developer", "--json"));
  const [admin, developer] = [clientOf(url, plain.key), clientOf(url, made.key)];
  expect((await developer.get("/sessions")).data).toMatchObject([{ local: true, output: "First.", can_steer: false }]);
  expect((await developer.send("POST", `${session}/events`, { message: "More." })).status).toBe(403);
  await admin.post(`${session}/events`, { message: "More." });
  expect(await admin.reaches(session, "completed")).toMatchObject({ output: "Second." });
  await run("keys", "revoke", made.id);
  expect((await developer.send("GET", "/me")).status).toBe(401);
});
