import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { calls, type ScriptRequest, says } from "../../src/testing.ts";
import { cliProject, sleeper } from "../cli.fixture.ts";
import { STALL } from "../model-server.fixture.ts";
import { query, usePostgres } from "../postgres.fixture.ts";
import { taskIn } from "../team.fixture.ts";
import { cluster, eventually, skipCluster } from "./cluster.fixture.ts";

const bash = (command: string) => calls("bash", { command });
const done = calls("update_task", { status: "done", summary: "Done." });

/** Posts a chain of tasks. */
const leaderOf = (length: number) => (request: ScriptRequest) => {
  const task = (index: number) =>
    calls("create_task", { title: `Step ${index + 1}`, description: "Do it.", blocked_on: index ? [`T${index}`] : [] });
  return request.step === 0 ? Array.from({ length }, (_, index) => task(index)) : says("All in.");
};

test("a worker without PostgreSQL says what it needs", async () => {
  const { code, stderr } = await cliProject().cli("worker");
  expect([code, stderr]).toEqual([2, expect.stringContaining("needs a postgres:// URL")]);
});

describe.skipIf(skipCluster)("two servers and two workers", { timeout: 180_000 }, () => {
  const postgres = usePostgres();

  test("finish every task once, through a killed worker, a frozen one and a crash of the database", async () => {
    const url = await postgres.database();
    const [first, second] = [sleeper(), sleeper()];
    const waits = { T1: first.command, T2: second.command, T3: "until [ -e go ]; do sleep 0.1; done" };
    const { server, worker } = await cluster(url, {
      leader: leaderOf(3),
      mate(request) {
        const task = taskIn(request) as keyof typeof waits;
        if (request.step) return [says(`${task} is over.`), done];
        return [bash(`echo ${task} began >> log; ${waits[task]}`), bash(`echo ${task} went on >> log`)];
      },
    });
    const [one, doomed] = await Promise.all([server(), worker()]);
    const two = await server();
    const sessions = [await one.launch("First team."), await two.launch("Second team.")];
    const streams = [await two.watch(sessions[0]), await one.watch(sessions[1])];
    const trees = await query(url, "select id, cwd from trees");
    const fileOf = (session: string, name: string) => join(trees.find(({ id }) => id === session).cwd, name);
    const logs = () => sessions.map((session) => readFileSync(fileOf(session, "log"), "utf8"));

    await eventually(() => expect(first.count()).toBe(2));
    const sleepy = await worker();
    doomed.signal("SIGKILL");
    await eventually(() => expect(second.count()).toBe(2));

    // No other worker is left, so nothing but the frozen one's own machine can end its commands.
    sleepy.signal("SIGSTOP");
    await eventually(async () =>
      expect(await query(url, "select 1 from trees where expires_at > now_ms()")).toEqual([]),
    );
    expect(second.count()).toBe(0);
    const heir = await worker();
    await eventually(() => expect(logs()).toEqual(Array(2).fill(expect.stringContaining("T3 began"))));
    sleepy.signal("SIGCONT");
    await two.api(`/sessions/${sessions[0]}/events`, { message: "Acknowledged just before the crash." });

    await postgres.stop();
    for (const session of sessions) writeFileSync(fileOf(session, "go"), "");
    await postgres.start();

    for (const [index, session] of sessions.entries()) {
      await eventually(async () =>
        expect(await one.api(`/sessions/${session}`)).toMatchObject({ status: "completed" }),
      );
      const { tasks } = await two.api(`/sessions/${session}/board`);
      expect(tasks).toMatchObject(Array(3).fill({ status: "done", claim_generation: 1 }));

      const { data: stored } = await one.api(`/sessions/${session}/events?limit=1000`);
      const streamed = () => streams[index].filter(({ type }) => type !== "model.progress");
      await eventually(() => expect(streamed().slice(0, stored.length)).toEqual(stored));
      expect(stored.map(({ seq }: { seq: number }) => seq)).toEqual(Array.from(stored, (_, place) => place + 1));
      const times = (text: string) => stored.filter((event: object) => JSON.stringify(event).includes(text)).length;
      expect(times('"text":"Acknowledged just before the crash."')).toBe(1 - index);
      expect(times("its outcome is unknown")).toBeGreaterThanOrEqual(2);
      expect(times('"status":"completed"')).toBe(1);
    }
    expect(logs()).toEqual(Array(2).fill("T1 began\nT1 went on\nT2 began\nT2 went on\nT3 began\nT3 went on\n"));

    const survivors = [one, two, sleepy, heir];
    for (const { signal } of survivors) signal("SIGTERM");
    for (const { ended, output } of survivors) {
      expect((await ended)[0], output()).toBe(0);
      expect(output()).not.toContain("made-up-password");
    }
  });

  test("stream a reply from whichever worker runs it, hand it on at SIGTERM, and cancel it from any server", async () => {
    const { server, worker } = await cluster(await postgres.database(), {
      leader: () => [says("Thinking aloud"), STALL],
      mate: [],
    });
    const one = await server();
    const two = await server();
    const session = await one.launch("Think.");
    const events = await two.watch(session);
    const heard = () => events.filter(({ type }) => type === "model.progress");
    expect(await two.api(`/sessions/${session}`)).toMatchObject({ status: "queued" });

    const leaving = await worker();
    await eventually(() => expect(heard()).toMatchObject([{ progress: { text: "Thinking aloud" } }]));
    const staying = await worker();
    leaving.signal("SIGTERM");
    expect((await leaving.ended)[0]).toBe(0);
    await eventually(() => expect(heard()).toHaveLength(2));

    await one.api(`/sessions/${session}/cancel`, {});
    await eventually(() => expect(staying.count("run ended")).toBe(1));
    expect(await two.api(`/sessions/${session}`)).toMatchObject({ status: "cancelled" });
  });
});
