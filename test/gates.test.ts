import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, says } from "../src/testing.ts";
import { done, heard, spawn, task, team } from "./team.fixture.ts";

const permissions = { allow: ["Bash"] };
const write = (file_path: string) => calls("write", { file_path, content: "x" });
const hooks = (commands: Record<string, string>, matcher?: string) => ({
  hooks: Object.fromEntries(
    Object.entries(commands).map(([event, command]) => [event, [{ matcher, hooks: [{ type: "command", command }] }]]),
  ),
});
const oneTask =
  (more = {}) =>
  ({ step }) =>
    step ? says("Over.") : task("a", more);

test("a failed check goes back to the owner with its output, and the task is done once it passes", async () => {
  const { session, mate } = await team({
    permissions,
    leader: oneTask({ check: "cat proof" }),
    mate: [done(), [write("proof"), done()]],
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(mate.requests[1].last).toMatch(/exited with 1[\s\S]*No such file/);
});

test("a check that keeps failing blocks the task", async () => {
  const { session, mate, board } = await team({
    permissions,
    leader: oneTask({ check: "echo broken; false" }),
    mate: () => done(),
  });
  expect((await session.send("Go.")).status).toBe("incomplete");
  expect(mate.requests).toHaveLength(4);
  expect((await board()).tasks[0]).toMatchObject({
    status: "blocked",
    notes: [{ text: expect.stringContaining("broken") }],
  });
});

test("the run's check gates its completion the same way", async () => {
  const fixed = await team({ check: "test -f proof", leader: [says("Done."), write("proof"), says("Now done.")] });
  expect(await fixed.session.send("Go.")).toMatchObject({ status: "completed", output: "Now done." });
  const never = await team({ check: "echo red; false", leader: () => says("All green!") });
  expect(await never.session.send("Go.")).toMatchObject({
    status: "incomplete",
    reason: expect.stringContaining("red"),
  });
  expect(never.leader.requests).toHaveLength(4);
});

test("a PreToolUse hook refuses a call, and a PostToolUse hook's words reach the model", async () => {
  const { session, leader, dir } = await team({
    settings: hooks(
      {
        PreToolUse: "if grep -q banned; then echo 'Not that one.' >&2; exit 2; fi",
        PostToolUse: "echo 'Lint it.' >&2; exit 2",
      },
      "Edit|Write",
    ),
    leader: [write("banned"), write("fine"), says("Done.")],
  });
  await session.send("Go.");
  expect(heard(leader.requests[2])).toMatch(/Not that one[\s\S]*Lint it/);
  expect(["banned", "fine"].filter((name) => existsSync(join(dir, name)))).toEqual(["fine"]);
});

test("team hooks refuse a task, keep one unfinished, and keep a teammate working", async () => {
  const { session, leader, mate, board } = await team({
    settings: hooks({
      TaskCreated: "if grep -q vague; then echo 'Be exact.' >&2; exit 2; fi",
      TaskCompleted: "test -f tests || { echo 'Add tests.' >&2; exit 2; }",
      TeammateIdle: "test -f changelog || { echo 'Add a changelog.' >&2; exit 2; }",
    }),
    leader: [[spawn("ann"), task("vague"), task("exact", { assignee: "ann" })], says("Waiting."), says("Done.")],
    mate: ({ last }) => {
      if (last.includes("Add a changelog")) return write("changelog");
      if (last.includes("Add tests")) return [write("tests"), done()];
      return last.includes("<tl:task") ? done() : says("Idle.");
    },
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(leader.requests[1].last).toContain("Be exact.");
  expect(heard(mate.requests.at(-1))).toMatch(/Add tests[\s\S]*Add a changelog|Add a changelog[\s\S]*Add tests/);
  expect((await board()).tasks).toMatchObject([{ title: "exact", status: "done" }]);
});

test("a Stop hook that never agrees is overruled after eight times, and the run is not called complete", async () => {
  const { session, leader } = await team({
    settings: hooks({ Stop: "echo 'Not yet.' >&2; exit 2" }),
    leader: () => says("Done."),
  });
  expect(await session.send("Go.")).toMatchObject({ status: "incomplete", reason: "Not yet." });
  expect(leader.requests).toHaveLength(9);
});

test("a hook that says not to continue halts the teammate and blocks its task", async () => {
  const { session, board } = await team({
    settings: hooks({ TaskCompleted: `echo '{"continue": false, "stopReason": "Freeze."}'` }),
    leader: oneTask(),
    mate: [done()],
  });
  expect((await session.send("Go.")).status).toBe("incomplete");
  expect((await board()).tasks[0]).toMatchObject({
    status: "blocked",
    notes: [{ text: expect.stringContaining("Freeze.") }],
  });
});
