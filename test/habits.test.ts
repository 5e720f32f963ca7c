import { expect, test } from "vitest";
import { calls, says } from "../src/testing.ts";
import { done, heard, nameIn, parts, spawn, task, taskIn, team } from "./team.fixture.ts";

const write = (file_path: string, content = "x") => calls("write", { file_path, content });

test.each([
  { blocked_on: "T1, t2" },
  { blocked_on: '["T1", "T2"]' },
  { blocked_on: ["Task 1", "", 2] },
  { blockedBy: ["1", "2"] },
  { depends_on: ["T1", "T2"], blocked_on: null },
])("a task waits on what %j names", async (fields) => {
  const { session, board } = await team({
    leader: [[task("a"), task("b"), task("c", fields)], says("Waiting."), says("Done.")],
    mate: () => done(),
  });
  await session.send("Go.");
  const [a, b, c] = (await board()).tasks;
  expect(c.blocked_on).toEqual([a.task_id, b.task_id]);
});

test.each([
  [{ status: "done" }, { summary: "It works now.", confidence: "medium" }],
  [
    { status: "Completed", result: "Fixed.", confidence: "HIGH" },
    { summary: "Fixed.", confidence: "high" },
  ],
  [{ status: "complete", taskId: 1, summary: "Fixed.", confidence: 0.9 }, { confidence: "high" }],
])("%j finishes a task in one call", async (update, outcome) => {
  const { session, board } = await team({
    leader: [task("a"), says("Waiting."), says("Done.")],
    mate: [[calls("update_task", { status: "In-Progress" }), says("It works now."), calls("update_task", update)]],
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect((await board()).tasks[0].outcome).toMatchObject(outcome);
});

test("fields are read as they were meant, and the model is told of one that has no meaning", async () => {
  const { session, leader } = await team({
    files: { "a.txt": "one\ntwo\n" },
    leader: [
      [
        calls("read", { path: "a.txt", offset: "2", task_id: "T1" }),
        calls("grep", { pattern: "ONE", "-i": true }),
        calls("delegate", { subagent_type: "Explore", prompt: "Look.", run_in_background: "false" }),
      ],
      says("Nothing there."),
      says("Done."),
    ],
  });
  await session.send("Go.");
  const last = leader.requests.at(-1)?.messages.at(-1);
  expect(last?.role === "tool" && last.results.map(({ text }) => text)).toEqual([
    expect.stringMatching(/^\s*2\s+two$/),
    expect.stringContaining("Ignored, as grep has no such field: -i"),
    "Nothing there.",
  ]);
});

test("a folder's glob leases the folder, and a note on a blocked task is kept", async () => {
  const { session, board } = await team({
    leader: [
      task("a", { artifacts: ["src/**"] }),
      says("Waiting."),
      [
        calls("update_task", { task_id: "T1", status: "blocked", note: "Use SQLite." }),
        calls("update_task", { task_id: "T1", status: "open" }),
      ],
      says("Waiting."),
      says("Done."),
    ],
    mate: ({ opening }) =>
      opening.includes("Use SQLite.")
        ? [write("src/a.ts"), done()]
        : calls("update_task", { status: "failed", reason: "No database." }),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect((await board()).tasks[0].outcome?.artifacts).toEqual(["src"]);
});

test("a teammate spawned in plan mode for approval can build once it is approved, and can write to team-lead", async () => {
  const { session, leader, read } = await team({
    leader: ({ step, last }) => {
      if (!step) return spawn("ann", { permission_mode: "plan", require_plan_approval: "true" });
      return last.includes("<tl:plan") ? calls("review_plan", { name: "@Ann", approve: "true" }) : says("Noted.");
    },
    mate: [
      calls("submit_plan", { plan: "Write it." }),
      [write("a.txt"), calls("send_message", { recipient: "team-lead", content: "It is written." })],
      says("Finished."),
    ],
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(read("a.txt")).toBe("x");
  expect(heard(leader.requests.at(-1))).toContain("It is written.");
});

test("an idle copy's answer to the leader's question reaches the leader", async () => {
  const question = calls("send_message", { to: "self-1", message: "Which port?", wait_for_reply: true });
  const { session, leader } = await team({
    leader: [task("a"), says("Waiting."), question, says("Done.")],
    mate: [done(), says("Port 4711.")],
  });
  await session.send("Go.");
  expect(leader.requests[3].last).toContain("Port 4711.");
  expect(leader.requests[3].last).not.toContain("has not replied");
});

test("a decision that names no winner does not end the turn while the approaches are unmerged", async () => {
  const decide = (more = {}) => [says("T2 wins."), calls("post", { kind: "decision", text: "T2 wins.", ...more })];
  const { session, leader, read } = await team({
    isolation: "worktree",
    leader: [
      [task("a", { kind: "explore" }), task("b", { kind: "explore" })],
      says("Waiting."),
      decide(),
      decide({ task_id: "T2" }),
    ],
    mate: (request) => [write("a.txt", taskIn(request)), done()],
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(leader.requests[3].last).toContain("nothing was merged");
  expect(read("a.txt")).toBe("T2");
});

test("a call that cannot do what was meant says what would", async () => {
  const { session, leader, mate } = await team({
    leader: [
      [spawn("ann"), task("a"), task("b", { assignee: "bob" })],
      says("Waiting."),
      calls("update_task", { task_id: "T1", assignee: "ann" }),
      says("Done."),
    ],
    mate: parts({ ann: [done(), says("Finished.")], T1: [done()] }),
  });
  await session.send("Go.");
  expect(heard(leader.requests.at(-1))).toMatch(/Spawn it first[\s\S]*T1 is done.*status "open"/);
  expect(mate.requests.findLast((request) => nameIn(request) === "ann")?.last).toContain("end your turn");
});

test("a hook that guards shell commands also guards a task's check", async () => {
  const guard = { type: "command", command: "if grep -q forbidden; then echo Not that. >&2; exit 2; fi" };
  const { session, mate } = await team({
    settings: { hooks: { PreToolUse: [{ matcher: "Bash", hooks: [guard] }] } },
    permissions: { mode: "bypassPermissions" },
    leader: ({ step }) => (step ? says("Waiting.") : task("a", { check: "touch forbidden" })),
    mate: [done(), calls("update_task", { status: "blocked", note: "The check is refused." })],
  });
  expect((await session.send("Go.")).status).toBe("incomplete");
  expect(mate.requests[1].last).toContain("A hook refused this call: Not that.");
});

test("a notice that follows a graph in one reply reaches its first owners, and a role is found by its file's spelling", async () => {
  const { session, mate } = await team({
    files: { ".claude/agents/code-reviewer.md": "---\nname: Code Reviewer\ndescription: Reviews.\n---\nReview." },
    settings: { hooks: { TaskCreated: [{ hooks: [{ type: "command", command: "true" }] }] } },
    leader: [
      [task("a"), task("b", { agent: "code-reviewer" }), calls("post", { kind: "notice", text: "Use tabs." })],
      says("Waiting."),
      says("Done."),
    ],
    mate: () => done(),
  });
  await session.send("Go.");
  expect(mate.requests.map(({ opening }) => opening.includes("Use tabs."))).toEqual([true, true]);
});
