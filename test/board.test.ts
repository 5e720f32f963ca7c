import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, says } from "../src/testing.ts";
import { done, hang, heard, latch, nameIn, parts, spawn, task, taskIn, team } from "./team.fixture.ts";

test("independent one-reply tasks cost one teammate call each, and the leader makes none while it waits", async () => {
  const titles = Array.from({ length: 20 }, (_, index) => `piece ${index}`);
  const { session, leader, mate, board, read } = await team({
    team: { mode: "on" },
    leader: [titles.map((title) => task(title)), says("Waiting."), says("All twenty are in.")],
    mate: (request) => [calls("write", { file_path: `${taskIn(request)}.txt`, content: "x" }), done()],
  });

  expect(await session.send("Do the pieces.")).toMatchObject({ status: "completed", output: "All twenty are in." });
  expect(mate.requests).toHaveLength(20);
  expect(leader.requests).toHaveLength(3);
  expect(read("T20.txt")).toBe("x");
  expect((await board()).members).toHaveLength(9);
  expect(new Set(mate.requests.map(({ system, tools }) => system + tools)).size).toBe(1);
});

test("a task starts with the result that it waited on, while the rest of its wave still runs", async () => {
  const dependantStarted = latch();
  const { session, leader, mate } = await team({
    leader: [[task("a"), task("slow"), task("b", { blocked_on: ["T1"] })], says("Waiting."), says("Done.")],
    mate: parts({
      T1: [done("The port is 4711.")],
      T2: [() => dependantStarted.opened.then(() => done())],
      T3: [() => (dependantStarted.open(), done())],
    }),
  });

  expect((await session.send("Go.")).status).toBe("completed");
  const dependant = mate.requests.find((request) => taskIn(request) === "T3");
  expect(dependant?.messages).toHaveLength(1);
  expect(dependant?.opening).toContain("The port is 4711.");
  expect(dependant?.opening).not.toContain("Go.");
  expect(leader.requests).toHaveLength(3);
});

test("the longest chain goes first", async () => {
  const { session, mate } = await team({
    team: { size: 1 },
    leader: [[task("alone"), task("head"), task("tail", { blocked_on: ["T2"] })], says("Waiting."), says("Done.")],
    mate: () => done(),
  });
  await session.send("Go.");
  expect(mate.requests.map(taskIn)).toEqual(["T2", "T1", "T3"]);
});

test("nobody reviews their own work, even in a team of one", async () => {
  const { session, board } = await team({
    team: { size: 1 },
    leader: [[task("work"), task("check", { kind: "review", blocked_on: ["T1"] })], says("Waiting."), says("Done.")],
    mate: () => done(),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  const { tasks } = await board();
  expect(tasks[1].owner_session_id).not.toBe(tasks[0].owner_session_id);
});

test("unknown dependencies and a review with no subject are refused, and so is a task that counts on their labels", async () => {
  const { session, leader, board } = await team({
    leader: [
      [task("a", { blocked_on: ["T9"] }), task("r", { kind: "review" }), task("b"), task("c", { blocked_on: ["T1"] })],
      says("Waiting."),
      says("Done."),
    ],
    mate: () => done(),
  });
  await session.send("Go.");
  expect(leader.requests[1].last).toMatch(
    /no task "T9"[\s\S]*needs its subject[\s\S]*Posted T1[\s\S]*check your labels/,
  );
  expect((await board()).tasks.map(({ title }) => title)).toEqual(["b"]);
});

test("a blocked task wakes the leader with what it holds up, and abandoned work makes the run incomplete", async () => {
  const { session, leader } = await team({
    leader: [[task("a"), task("b", { blocked_on: ["T1"] })], says("Waiting."), says("All done!"), says("Really done!")],
    mate: [calls("update_task", { status: "blocked", note: "No database." })],
  });
  const result = await session.send("Go.");
  expect(leader.requests[2].last).toMatch(/T1 is blocked.*T2 cannot start[\s\S]*No database\./);
  expect(leader.requests[3].last).toContain("the work is not complete");
  expect(result).toMatchObject({ status: "incomplete", reason: "T1 (a) is blocked; T2 (b) is open" });
});

test("an owner that stops without finishing is reminded once, and then its task is blocked with its last words", async () => {
  const { session, mate, board } = await team({
    leader: [
      task("a"),
      says("Waiting."),
      calls("update_task", { task_id: "T1", status: "dropped" }),
      says("Dropped it."),
    ],
    mate: [says("I think that is it."), says("Yes, that is it.")],
  });
  await session.send("Go.");
  expect(mate.requests[1].last).toContain("You still hold T1");
  expect((await board()).tasks[0].notes[0].text).toContain("Yes, that is it.");
});

test("an owner that crashes has its claim released with the cause, a bounded number of times", async () => {
  const { session, mate, board } = await team({
    leader: (request) => (request.step ? says("Hm.") : task("a")),
    mate: () => ({ type: "fault", status: 400, message: "unsupported thing" }),
  });
  expect((await session.send("Go.")).status).toBe("incomplete");
  expect(mate.requests.map(nameIn)).toEqual(["self-1", "self-2", "self-3"]);
  const [stuck] = (await board()).tasks;
  expect(stuck).toMatchObject({ status: "blocked", claim_generation: 3 });
  expect(stuck.notes[0].text).toMatch(/self-1 failed.*unsupported thing/);
});

test("a task is not done while its artifact is missing, an earlier call failed, or its child has not answered", async () => {
  const refused = latch();
  const { session, mate, board } = await team({
    leader: [task("a", { artifacts: ["/workspace/out.md"] }), says("Waiting."), says("Done.")],
    mate: (request) =>
      nameIn(request)
        ? parts({
            T1: [
              done(),
              [calls("edit", { file_path: "nowhere", old_string: "a", new_string: "b" }), done()],
              [calls("delegate", { agent: "explore", description: "look", prompt: "Look.", background: true }), done()],
              () => (refused.open(), says("Waiting for my child.")),
              [calls("write", { file_path: "out.md", content: "ok" }), done()],
            ],
          })(request)
        : refused.opened.then(() => says("Nothing there.")),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(heard(mate.requests.at(-1))).toMatch(
    /out.md does not exist[\s\S]*edit call before this one failed[\s\S]*has not answered[\s\S]*Nothing there/,
  );
  expect((await board()).tasks[0].outcome).toEqual({
    summary: "Done.",
    confidence: "medium",
    artifacts: ["/workspace/out.md"],
  });
});

test("reopening a task reruns its review, and its next owner gets the earlier outcome, the review and the note", async () => {
  const { session, mate, board } = await team({
    leader: [
      [task("work"), task("check", { kind: "review", blocked_on: ["T1"] })],
      says("Waiting."),
      calls("update_task", { task_id: "T1", status: "pending", note: "Handle zero." }),
      says("Waiting."),
      says("Done."),
    ],
    mate: (request) => done(taskIn(request) === "T1" ? "Wrote the divider." : "Zero is not handled."),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(mate.requests.map(taskIn)).toEqual(["T1", "T2", "T1", "T2"]);
  expect(mate.requests[2].opening).toMatch(/Wrote the divider[\s\S]*Zero is not handled[\s\S]*Handle zero/);
  expect((await board()).tasks.map((one) => one.claim_generation)).toEqual([2, 2]);
});

test("a former owner is locked out: its late write never happens", async () => {
  const [asked, takenBack] = [latch(), latch()];
  const { session, dir } = await team({
    leader: async ({ step }) => {
      if (step === 0) return task("a");
      if (step === 1) return asked.opened.then(() => calls("update_task", { task_id: "T1", status: "dropped" }));
      takenBack.open();
      return says("Dropped.");
    },
    mate: async () => {
      asked.open();
      await takenBack.opened;
      return [calls("write", { file_path: "late.txt", content: "x" }), done()];
    },
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(existsSync(join(dir, "late.txt"))).toBe(false);
});

test("in mode on the leader cannot do the work itself, before or during a round, but can integrate afterwards", async () => {
  const tried = latch();
  const write = calls("write", { file_path: "a.txt", content: "leader" });
  const steps = [write, task("a"), write, says("Waiting."), write, says("Done.")];
  const { session, leader, read } = await team({
    team: { mode: "on" },
    leader: ({ step }) => (step === 3 && tried.open(), steps[step]),
    mate: () => tried.opened.then(() => done()),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(leader.requests[1].last).toContain("the team does the work");
  expect(leader.requests[3].last).toContain("changes nothing while the team works");
  expect(read("a.txt")).toBe("leader");
});

test("in mode on an answer without a round is incomplete; in auto it is fine; off has no board tools", async () => {
  const alone = () => says("I did it myself.");
  const on = await team({ team: { mode: "on" }, leader: alone });
  expect(await on.session.send("Go.")).toMatchObject({
    status: "incomplete",
    reason: expect.stringContaining("no teammate"),
  });
  const auto = await team({ leader: alone });
  expect((await auto.session.send("Go.")).status).toBe("completed");
  const off = await team({ team: { mode: "off" }, leader: alone });
  await off.session.send("Go.");
  expect(off.leader.requests[0].tools).toContain("delegate");
  expect(off.leader.requests[0].tools).not.toContain("create_task");
});

test("a round of explore tasks ends with a decision, which only the leader makes and which needs no further call", async () => {
  const decision = calls("post", { kind: "decision", text: "B is faster.", task_ids: ["T2"] });
  const { session, leader, mate, board } = await team({
    leader: [
      [task("a", { kind: "explore" }), task("b", { kind: "explore" })],
      says("Waiting."),
      says("B."),
      [says("Use B."), decision],
    ],
    mate: parts({ T1: [decision, done()], T2: [[calls("post", { kind: "recommendation", text: "Mine." }), done()]] }),
  });
  expect(await session.send("Go.")).toMatchObject({ status: "completed", output: "Use B." });
  expect(heard(mate.requests.at(-1))).toContain("Only the leader decides");
  expect(leader.requests[3].last).toContain("no decision covers T1, T2");
  const { posts, tasks } = await board();
  expect(posts).toMatchObject([{ kind: "recommendation" }, { kind: "decision", task_ids: [tasks[1].task_id] }]);
});

test("every assignment starts with the latest ten notices, and a notice wakes nobody", async () => {
  const notices = Array.from({ length: 12 }, (_, index) => calls("post", { kind: "notice", text: `fact-${index}.` }));
  const { session, mate } = await team({
    leader: [[...notices, task("a")], says("Waiting."), calls("post", { kind: "notice", text: "late" }), says("Done.")],
    mate: [done()],
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(mate.requests[0].opening.match(/fact-\d+/g)).toEqual(
    Array.from({ length: 10 }, (_, index) => `fact-${index + 2}`),
  );
});

test("a board holds 200 tasks and 200 posts, says what to do past them, and reports them in a bounded digest", async () => {
  const many = <T>(make: (index: number) => T) => Array.from({ length: 201 }, (_, index) => make(index));
  const { session, leader, board } = await team({
    leader: ({ step }) => {
      if (step) return says("Done.");
      return [...many((n) => task(`t${n}`)), ...many((n) => calls("post", { kind: "recommendation", text: `r${n}` }))];
    },
    mate: () => done("A long summary. ".repeat(200)),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(leader.requests[1].last).toMatch(/at most 200 tasks\. Reopen[\s\S]*Add a note to a task instead/);
  expect(leader.requests.at(-1)?.last.length).toBeLessThan(45_000);
  const { tasks, posts } = await board();
  expect([tasks.length, posts.length]).toEqual([200, 200]);
});

test("a task for a role goes to that role, and the leader is told of one whose assignee is gone", async () => {
  const working = latch();
  const { session, leader, mate } = await team({
    leader: async ({ step }) => {
      if (step === 0)
        return [
          spawn("ann", { agent: "review" }),
          task("build", { agent: "general" }),
          task("hers", { assignee: " Ann " }),
        ];
      if (step === 1) return working.opened.then(() => calls("shutdown_teammate", { name: "ann" }));
      return step === 2 ? calls("update_task", { task_id: "T2", status: "dropped" }) : says("Done.");
    },
    mate: parts({ ann: [(request) => (working.open(), hang(request))], T1: [done()] }),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(nameIn(mate.requests.find((request) => taskIn(request) === "T1"))).toBe("general-1");
  expect(leader.requests[2].last).toContain("T2 can never start: its assignee ann has stopped");
});

test("a named teammate can claim a task itself, but not one that is held", async () => {
  const { session, mate, board } = await team({
    team: { size: 1 },
    leader: [[spawn("ann"), task("a"), task("b")], says("Waiting."), says("Done.")],
    mate: parts({
      ann: [[2, 1].map((task_id) => calls("update_task", { task_id, status: "in_progress" })), done()],
      T1: [done()],
    }),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(mate.requests[1].last).toMatch(/You hold T2[\s\S]*Finish T2 first[\s\S]*Do b\./);
  const { tasks, members } = await board();
  expect(tasks[1].owner_session_id).toBe(members[1].session_id);
});

test("tasks with overlapping artifacts never run together, and a write under another's lease names its owner", async () => {
  const refused = latch();
  const write = (file_path: string) => calls("write", { file_path, content: "x" });
  const { session, mate, sessions } = await team({
    leader: [
      [task("a", { artifacts: ["src"] }), task("b", { artifacts: ["./src/b.ts"] }), task("c")],
      says("Waiting."),
      says("Done."),
    ],
    mate: parts({
      T1: [() => refused.opened.then(() => [write("src/a.ts"), done()])],
      T2: [[write("src/b.ts"), done()]],
      T3: [[write("src/c.ts"), calls("update_task", { artifacts: ["src/d.ts"] })], () => (refused.open(), done())],
    }),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(mate.requests.map(taskIn)).toEqual(["T1", "T3", "T3", "T2"]);
  expect(mate.requests[2].last.match(/T1, held by self-1, has the write lease/g)).toHaveLength(2);
  const { deliverable, task: tasks } = await sessions.views(session.id, "deliverable", "task");
  expect(deliverable).toContainEqual(
    expect.objectContaining({ path: "src/a.ts", author: "self-1", task_id: tasks[0].task_id }),
  );
});
