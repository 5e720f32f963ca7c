import { expect, test } from "vitest";
import { calls, type ScriptRequest, says } from "../../src/testing.ts";
import { hang } from "../team.fixture.ts";
import { gate, library } from "./library.fixture.ts";

const titleIn = ({ opening }: ScriptRequest) => /<tl:task [^>]*>\s*(\w+)/.exec(opening)?.[1];
const done = (request: ScriptRequest) => calls("update_task", { status: "done", summary: `did ${titleIn(request)}` });

test("a graph posted in any order runs by its dependencies, with no leader call", async () => {
  const { session, model, read } = library(
    (request) => [calls("write", { file_path: `${titleIn(request)}.txt`, content: "x" }), done(request)],
    { files: {} },
  );
  const { status, tasks, usage } = await session.board.run([
    { title: "last", blockedOn: ["a"], artifacts: ["last.txt"] },
    { title: "first", key: "a" },
  ]);

  expect(status).toBe("completed");
  expect(tasks.map(({ label, outcome }) => [label, outcome?.summary])).toEqual([
    ["T2", "did last"],
    ["T1", "did first"],
  ]);
  expect(model.requests.map(titleIn)).toEqual(["first", "last"]);
  expect(usage.calls).toBe(2);
  expect(read("last.txt")).toBe("x");
  expect(await session.board.wait()).toMatchObject({ status: "completed", tasks: [{}, {}] });
});

test("a faulty graph is refused whole, and the session stays usable", async () => {
  const { session } = library(done);
  const cycle = [
    { title: "fine" },
    { key: "a", title: "a", blockedOn: ["b"] },
    { key: "b", title: "b", blockedOn: ["a"] },
  ];
  await expect(session.board.post(cycle)).rejects.toThrow("cycle: a -> b -> a");
  await expect(session.board.post([{ title: "a", blockedOn: ["nope"] }])).rejects.toThrow('no task "nope"');
  const allAtOnce = [...cycle, { key: "a", title: "again" }, { key: "c", title: "c", blockedOn: ["nope"] }];
  await expect(session.board.post(allAtOnce)).rejects.toThrow(/"a" is used twice[\s\S]*cycle[\s\S]*no task "nope"/);
  await expect(session.board.post([{ title: "a", agent: "nobody" }])).rejects.toThrow('no role "nobody"');
  await expect(session.board.post([{ title: "a", dependsOn: [] } as never])).rejects.toThrow('"dependsOn"');

  expect((await session.board.read()).tasks).toEqual([]);
  expect(await session.board.run([{ title: "fine" }])).toMatchObject({ status: "completed" });
});

test("each call awaits, and cancels, only its own tasks", async () => {
  const [slow, abort] = [gate(), new AbortController()];
  const { session } = library(async (request) => {
    if (titleIn(request) === "endless") return hang(request);
    if (titleIn(request) === "stuck") return calls("update_task", { status: "blocked", note: "No access." });
    await slow.opened;
    return done(request);
  });
  const endless = session.board.run([{ title: "endless" }], { signal: abort.signal });
  const patient = session.board.run([{ title: "slow" }]);

  const stuck = await session.board.run([
    { title: "stuck", key: "s" },
    { title: "after", blockedOn: ["s"] },
  ]);
  expect(stuck).toMatchObject({ status: "incomplete", reason: "T3 is blocked; T4 is open" });
  abort.abort();
  expect(await endless).toMatchObject({ status: "cancelled", tasks: [{ status: "dropped" }] });
  slow.open();
  expect(await patient).toMatchObject({ status: "completed" });
});

test("a board that ran out of budget goes on in a later session", async () => {
  const { session, open } = library((request) => (titleIn(request) ? done(request) : says("The leader was called.")), {
    budget: { calls: 1 },
  });
  const paused = await session.board.run([
    { title: "a", key: "a" },
    { title: "b", blockedOn: ["a"] },
  ]);
  expect(paused.status).toBe("paused");

  const later = open({ sessionId: session.id, budget: { calls: 5 } });
  expect(await later.resume()).toMatchObject({ status: "completed", output: "", usage: { calls: 2 } });
});
