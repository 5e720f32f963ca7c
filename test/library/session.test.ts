import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test, vi } from "vitest";
import { says } from "../../src/testing.ts";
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
