import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Session } from "../../src/index.ts";
import { fails, says } from "../../src/testing.ts";
import { skipPostgres, usePostgres } from "../postgres.fixture.ts";
import { hang } from "../team.fixture.ts";
import { library } from "./library.fixture.ts";

const job = { agent: "general", prompt: "Go." };

test.each(["sqlite:///agents.db", "postgresql+psycopg://ai:made-up@127.0.0.1/ai"])(
  "the store %s is not taken for a path",
  async (store) => {
    await expect(library([], { store }).session.send("Go.")).rejects.toThrow(/^A store is a file's path.*:\/\/….$/);
  },
);

test("a session whose store could not be opened tries again at its next call", async () => {
  const { home, open } = library([says("Done.")]);
  const obstacle = join(home, "data");
  writeFileSync(obstacle, "");
  const session = open({ store: join(obstacle, "teamloom.db") });
  await expect(session.send("Go.")).rejects.toThrow();
  rmSync(obstacle);
  expect((await session.send("Go.")).output).toBe("Done.");
});

test("many calls share one signal without a warning", async () => {
  const warn = vi.spyOn(process, "emitWarning");
  onTestFinished(() => warn.mockRestore());
  const abort = new AbortController();
  const { session, model } = library(hang, { maxParallelTasks: 12 });
  const results = Promise.all(Array.from({ length: 12 }, () => session.task(job, { signal: abort.signal })));
  await expect.poll(() => model.requests.length, { timeout: 30_000 }).toBe(12);
  abort.abort();
  expect((await results).map(({ exitCode }) => exitCode)).toEqual(Array(12).fill(1));
  expect(warn).not.toHaveBeenCalled();
});

test("a timeout that only the call holds still ends a pipeline after a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const { session } = library([]);
  await session.prepare();
  const stage = () => {
    setTimeout(runInNewContext("gc"));
    return new Promise<never>(() => {});
  };
  const [outcome] = await session.pipeline([1], [stage], { signal: AbortSignal.timeout(500), timeoutMs: 10_000 });
  expect(outcome?.output).toContain("aborted due to timeout");
});

test.each<[string, (session: Session) => Promise<unknown>]>([
  ["a workflow", (session) => session.parallelResumable([job], "flow")],
  ["a pipeline", (session) => session.pipeline([1], [() => job])],
  ["a task graph", (session) => session.board.run([{ title: "Go." }])],
])("cancelRun stops %s that was asked for a moment ago", async (_, start) => {
  const { session } = library(hang);
  const outcome = start(session);
  expect(await session.cancelRun()).toBe(true);
  expect(JSON.stringify(await outcome)).toContain("cancelled");
});

test("a run that is cancelled or fails does not give the answer to an earlier message", async () => {
  const { session } = library((request) => {
    if (request.last.includes("fail")) return fails({ status: 401 });
    return request.last.includes("hang") ? hang(request) : says("First.");
  });
  await session.send("Go.");
  const [cancelled] = await Promise.all([session.send("hang"), session.cancelRun()]);
  expect(cancelled).toMatchObject({ status: "cancelled", output: "" });
  expect(await session.send("fail")).toMatchObject({ status: "failed", output: "" });
});

test("a call takes 1,000 lanes and keeps their order, and refuses one more", async () => {
  const { session } = library(({ opening }) => says(opening), { store: ":memory:" });
  const lanes = Array.from({ length: 1000 }, (_, place) => ({ ...job, prompt: `Lane ${place}` }));
  expect((await session.parallel(lanes)).map(({ output }) => output)).toEqual(lanes.map(({ prompt }) => prompt));
  await expect(session.parallel([...lanes, job])).rejects.toThrow("1000");
});

describe.skipIf(skipPostgres)("on PostgreSQL", () => {
  const postgres = usePostgres();

  test("a session that is never closed holds no socket that keeps the process alive", async () => {
    const { session } = library([says("Done.")], { store: await postgres.database() });
    expect((await session.send("Go.")).output).toBe("Done.");
    await expect.poll(() => process.getActiveResourcesInfo(), { timeout: 5000 }).not.toContain("TCPSocketWrap");
  });
});
