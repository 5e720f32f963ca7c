import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { query, skipPostgres, usePostgres } from "../../../test/postgres.fixture.ts";
import type { ProgressEvent, Runner } from "../dispatcher.ts";
import { createLog } from "../log.ts";
import { clusterDispatcher } from "./dispatcher.ts";

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000 });
const text = (text: string): ProgressEvent => ({
  type: "model.progress",
  session: "s",
  progress: { type: "text", text },
});

/** A dispatcher whose runs last until the test ends them. */
async function machine(databaseUrl: string, maxSessions: number, more: Partial<Runner> = {}) {
  const [started, ends] = [[] as string[], [] as (() => void)[]];
  const runner: Runner = {
    run: (tree) =>
      new Promise((end) => {
        started.push(tree);
        ends.push(end);
      }),
    drain: async () => {},
    unfinished: async () => [],
    ...more,
  };
  const dispatcher = await clusterDispatcher({ databaseUrl, runner, maxSessions, log: createLog("silent") });
  onTestFinished(() => dispatcher.close());
  return { ...dispatcher, started, ends };
}

async function watch(url: string, server: Awaited<ReturnType<typeof machine>>, tree: string) {
  const heard: ProgressEvent[] = [];
  const stop = server.subscribe(tree, (event) => heard.push(event));
  const listening = `select 1 from pg_stat_activity where state = 'idle' and query = 'listen "progress:${tree}"'`;
  await eventually(async () => expect(await query(url, listening)).toHaveLength(1));
  return { heard, stop };
}

describe.skipIf(skipPostgres)("the cluster's dispatcher", () => {
  const postgres = usePostgres();

  test("each tree goes to one worker with room, and the rest wait their turn", async () => {
    const url = await postgres.database();
    const [server, one, two] = await Promise.all([machine(url, 0), machine(url, 2), machine(url, 1)]);
    for (const tree of ["a", "b", "c", "d", "e", "e"]) await server.enqueue(tree);
    await eventually(() => expect([...one.started, ...two.started].sort()).toEqual(["a", "b", "c"]));
    const waiting = () => query(url, "select key from graphile_worker.jobs order by key");
    await eventually(async () => expect(await waiting()).toEqual([{ key: "d" }, { key: "e" }]));

    two.ends[0]();
    await eventually(() => expect(two.started.slice(1)).toEqual(["d"]));
    expect([server.started, one.started.length]).toEqual([[], 2]);
  });

  test("a tree that nobody runs is found without a job, and one that keeps breaking does not starve it", async () => {
    const tried: string[] = [];
    await machine(await postgres.database(), 1, {
      unfinished: async () => (tried.includes("orphan") ? [] : ["damaged", "orphan"]),
      async run(tree) {
        tried.push(tree);
        if (tree === "damaged") throw new Error("Its journal is damaged.");
      },
    });
    await eventually(() => expect(tried).toContain("orphan"));
    expect(tried[0]).toBe("damaged");
  });

  test("progress reaches its watchers on other machines whole and in order, whatever its size", async () => {
    const url = await postgres.database();
    const [server, worker] = await Promise.all([machine(url, 0), machine(url, 1)]);
    const [tree, other] = [randomUUID(), randomUUID()];
    const [watched, left] = [await watch(url, server, tree), await watch(url, server, other)];
    left.stop();

    const pieces = ["first", "x".repeat(50_000), "🧵織".repeat(9000), "\0 \ud83d '", ...Array(500).fill("same")].map(
      text,
    );
    for (const piece of pieces) for (const id of [other, tree]) worker.publish(id, piece);
    await eventually(() => expect(watched.heard).toHaveLength(pieces.length));
    expect(watched.heard).toEqual(pieces);
    expect(left.heard).toEqual([]);
  });

  test("queueing and progress go on after a crash of the database", async () => {
    const url = await postgres.database();
    const [server, worker] = await Promise.all([machine(url, 0), machine(url, 1)]);
    const { heard } = await watch(url, server, "tree");
    await postgres.stop();
    await server.enqueue("left to the sweep");
    worker.publish("tree", text("lost"));
    await postgres.start();

    await server.enqueue("tree");
    await eventually(() => expect(worker.started).toEqual(["tree"]));
    await eventually(() => {
      worker.publish("tree", text("back"));
      expect(heard).toContainEqual(text("back"));
    });
  });
});
