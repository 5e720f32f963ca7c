import { expect, test } from "vitest";
import { handToMember } from "./crew.ts";
import { delegate } from "./jobs.ts";
import { sendMail } from "./mail.ts";
import { postTasks } from "./posting.ts";
import type { Crew } from "./role.ts";
import { boardLedBy } from "./state.ts";
import { failEvents } from "./stopping.ts";
import { dropTask, finishTask, reopenTask } from "./task-changes.ts";
import { draft, Tree } from "./tree.fixture.ts";

const member = (name: string, crew?: Crew) => ({ name, role: "default", crew });
const crew = (mode: Crew["mode"], ...members: Crew["members"]): Crew => {
  return { mode, members, maxIterations: 3, shareMemberInteractions: false };
};

test("a job whose call the user interrupted still reports to its parent", () => {
  const tree = new Tree();
  const job = { key: "one", description: "Help", reportsTo: "call" } as const;
  tree.call(tree.leader, () => delegate(tree.state, tree.leader, { agent: { role: "general" }, prompt: "Go.", job }));
  tree.command({ type: "interrupt", member: "leader" });
  tree.settle();
  tree.endTurn(tree.session("general"));

  expect(tree.leader.inbox).toContainEqual({ kind: "job", job: tree.session("general").id });
});

test("a leader that has just answered is woken by a teammate's message", () => {
  const tree = new Tree();
  const ann = tree.spawn("ann");
  tree.endTurn(ann);
  tree.endTurn(tree.leader);
  tree.command({ type: "message", to: "ann", text: "One more thing." });
  tree.settle();
  tree.call(ann, () => sendMail(tree.state, tree.board, ann, { to: "leader", text: "The user wants more." }));
  tree.endTurn(ann);
  tree.settle();

  expect(tree.leader.running).toBe(true);
});

test("mail from before a cancel does not wake the leader when the program sets the tree to work", () => {
  const tree = new Tree();
  const ann = tree.spawn("ann");
  tree.call(ann, () => sendMail(tree.state, tree.board, ann, { to: "leader", text: "Shall I go on?" }));
  tree.command({ type: "cancel" });
  tree.append([{ type: "run.started" }]);
  tree.settle();

  expect(tree.leader.running).toBe(false);
});

test("the user's message to a teammate that fails before reading it goes to the leader", () => {
  const tree = new Tree();
  const ann = tree.spawn("ann");
  tree.command({ type: "message", to: "ann", text: "Leave the tests alone." });
  tree.append(failEvents(tree.state, ann, "a fault"));

  expect(tree.leader.inbox).toContainEqual({ kind: "aside", text: expect.stringContaining("Leave the tests alone.") });
});

test("a message after a cancel does not start the tasks that were still open", () => {
  const tree = new Tree({ size: 1 });
  const tasks = [tree.post(), tree.post()];
  tree.command({ type: "cancel" });
  tree.command({ type: "message", text: "Do something else." });
  tree.resume();

  expect(tasks.map(({ status }) => status)).toEqual(["blocked", "blocked"]);
});

test("the leader is told each time that a task is stranded", () => {
  const tree = new Tree();
  const [first] = [tree.post(), tree.post({ blockedOn: ["T1"] })];
  const drop = () => dropTask(tree.state, first, "root");
  for (const rule of [drop, () => reopenTask(tree.state, tree.board, first, "root"), drop]) {
    tree.call(tree.leader, rule);
    tree.settle();
  }

  expect(tree.journal.filter(({ type }) => type === "task.stranded")).toHaveLength(2);
});

test("a nested team stops working when its task is dropped", () => {
  const tree = new Tree({ crew: crew("tasks", member("inner", crew("tasks", member("ann")))) });
  const task = tree.post({ assignee: "inner" });
  const inner = tree.session("inner");
  const board = boardLedBy(tree.state, inner.id);
  const drafts = [draft({ assignee: "ann" }), draft({ assignee: "ann" })];
  tree.call(inner, () => postTasks(tree.state, board, inner.id, drafts));
  tree.settle();
  tree.call(tree.leader, () => dropTask(tree.state, task, "root"));
  tree.settle();

  expect([...tree.state.live].flatMap(({ running, name }) => (running ? name : []))).toEqual(["leader"]);
  expect(board.tasks.map(({ status }) => status)).toEqual(["blocked", "blocked"]);
});

test("cleaning up a team stops the members of a nested one", () => {
  const tree = new Tree({ crew: crew("tasks", member("inner", crew("tasks", member("ann")))) });
  tree.command({ type: "cleanup" });

  expect([...tree.state.live]).toEqual([tree.leader]);
});

test("a nested router passes on a peer's message", () => {
  const tree = new Tree({ crew: crew("tasks", member("ann"), member("router", crew("route", member("bob")))) });
  const [ann, router] = [tree.session("ann"), tree.session("router")];
  tree.post({ assignee: "ann" });
  tree.call(ann, () => sendMail(tree.state, tree.board, ann, { to: "router", text: "Which port?" }));
  tree.settle();
  tree.call(router, (key) => handToMember(tree.state, router, { member: "bob", key }));

  expect(tree.session("bob").inbox).toMatchObject([{ text: "Which port?" }]);
});

test("a teammate's stored row lets go of its task in the commit that finishes it", () => {
  const tree = new Tree();
  const task = tree.post();
  const copy = tree.session("self-1");
  tree.call(copy, () => finishTask(task, { summary: "Done.", confidence: "high", artifacts: [] }));
  tree.settle();

  expect(tree.stored("session", copy.id)).not.toHaveProperty("task_id");
});
