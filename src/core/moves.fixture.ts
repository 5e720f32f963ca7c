import fc from "fast-check";
import { requestApproval } from "./approvals.ts";
import type { Command } from "./commands.ts";
import { handToMember } from "./crew.ts";
import { delegate, startJob } from "./jobs.ts";
import { sendMail } from "./mail.ts";
import { reviewPlan, submitPlan } from "./plans.ts";
import { addPost, postTasks } from "./posting.ts";
import type { Crew } from "./role.ts";
import { cleanUp, shutDown, spawnTeammate } from "./roster.ts";
import { boardOf, claimOf, type Session } from "./state.ts";
import { failEvents, giveUpEvents } from "./stopping.ts";
import * as tasks from "./task-changes.ts";
import { draft, type Shape, type Tree } from "./tree.fixture.ts";
import { refuse, type Verdict } from "./verdict.ts";

/** Takes one of several options. All of a test's chance comes through it, from the numbers that fast-check rolls. */
export type Choose = <Option>(options: readonly Option[]) => Option;

export function chooser(rolls: number[]): Choose {
  let next = 0;
  return (options) => options[(rolls[next++ % rolls.length] ?? 0) % options.length] as (typeof options)[number];
}

const crewOf = (mode: Crew["mode"], inner?: Crew): Crew => ({
  mode,
  members: [
    { name: "ann", role: "default" },
    { name: "bob", role: "default", crew: inner },
  ],
  maxIterations: 3,
  shareMemberInteractions: false,
});
const modes = fc.constantFrom<Crew["mode"]>("tasks", "coordinate", "collaborate", "route");
const crews = fc.tuple(modes, fc.option(modes, { freq: 2 })).map(([a, b]) => crewOf(a, b ? crewOf(b) : undefined));

export const shapes: fc.Arbitrary<Shape> = fc.record({
  size: fc.integer({ min: 1, max: 3 }),
  mode: fc.constantFrom("auto", "on"),
  crew: fc.oneof({ arbitrary: fc.constant(undefined), weight: 2 }, crews),
});

const PATHS = [[], [], ["src"], ["src/a"], ["src/b"], ["docs"]];
const YES_OR_NO = [false, true];

const UPSETS = [...Array<string>(26).fill("step"), "command", "command", "command", "mishap", "host"];

/**
 * One thing happens: mostly a session's next step, now and then a command, a mishap or the host program's work. In a
 * `calm` tree nothing is stopped or delegated, so that its board gets further.
 */
export function move(tree: Tree, choose: Choose, calm: boolean) {
  const { state } = tree;
  const running = [...state.live].filter((session) => session.running);
  const kind = calm ? "step" : choose(UPSETS);
  if (kind === "command") tree.command(command(tree, choose));
  else if (state.status !== "running") {
    if (state.status === "completed") tree.command({ type: "message", text: "More." });
    tree.resume();
  } else if (kind === "host") {
    const job = { key: `host ${state.seq}`, description: "Help", reportsTo: "host" } as const;
    const { events } = choose([
      startJob(state, tree.leader, { agent: { role: "general" }, prompt: "Help.", job }),
      postTasks(state, tree.board, "user", [draft({ lease: choose(PATHS) })]),
    ]);
    tree.append(events);
  } else if (running.length && kind === "mishap") {
    const session = choose(running);
    if (session.kind !== "root" && choose(YES_OR_NO)) tree.append(failEvents(state, session, "a fault"));
    else if (session.turn === "thinking") tree.append(giveUpEvents(state, session, "out of turns"));
  } else if (running.length) {
    const session = choose(running);
    if (session.turn === "thinking") tree.reply(session, choose([1, 0, 2, 3]));
    else if (session.turn === "closing") tree.endTurn(session);
    else tree.call(session, (callId) => choose(rulesFor(tree, session, callId, choose, calm))());
  }
  // The runtime lets several things happen between two commits.
  if (!running.length || choose([true, true, false])) tree.settle();
}

function command({ state }: Tree, choose: Choose): Command {
  const member = choose([...state.live]).id;
  const approval = [...state.approvals.values()].find(({ status }) => status === "pending")?.id;
  if (approval && choose(YES_OR_NO)) return { type: "answer", approval, allow: choose(YES_OR_NO) };
  return choose(commandsAbout(member, "A word."));
}

/** What a user may do in mid-run. The milder things are there twice. */
export function commandsAbout(member: string, text: string): Command[] {
  const mild: Command[] = [
    { type: "message", to: member, text },
    { type: "interrupt", member },
  ];
  return [
    ...mild,
    ...mild,
    { type: "message", text },
    { type: "stop", member },
    { type: "stop", member: "*" },
    { type: "pause", reason: "on request" },
    { type: "cancel" },
    { type: "cleanup" },
  ];
}

/** The rules behind the tools that a session has. */
function rulesFor({ state }: Tree, session: Session, callId: string, choose: Choose, calm: boolean): (() => Verdict)[] {
  const { id, crew } = session;
  const board = boardOf(state, session);
  if (crew?.mode === "collaborate") return [() => refuse("No tools.")];
  if (crew && crew.mode !== "tasks") {
    const task = crew.mode === "route" ? undefined : "Help.";
    return [() => handToMember(state, session, { member: choose(crew.members).name, task, key: callId })];
  }
  const anyone = [
    () => requestApproval(state, session, { callId, request: { what: callId, rules: [] }, canAsk: true }),
    () => {
      const job = { key: callId, description: "Help", reportsTo: choose(["call", "inbox"] as const) };
      return delegate(state, session, { agent: { role: "general" }, prompt: "Help.", job });
    },
  ];
  if (!board) return anyone;
  const unlessCalm = (...rules: (() => Verdict)[]) => (calm ? [] : rules);

  const name = () => choose([board.leader, ...board.members]).name;
  const withTask = (rule: (task: (typeof board.tasks)[number]) => Verdict) => () =>
    board.tasks.length ? rule(choose(board.tasks)) : refuse("No task.");
  const post = () => {
    const more = {
      kind: choose(["task", "task", "explore", "review"] as const),
      blockedOn: board.tasks.slice(choose([-1, -2, board.tasks.length])).map(({ label }) => label),
      lease: choose(PATHS),
      assignee: crew || choose([false, false, true]) ? name() : undefined,
      agent: choose([undefined, undefined, "general"]),
      needsPlan: !crew && choose([false, false, false, true]),
    };
    return postTasks(state, board, id, [draft(more)]);
  };
  const steer = [
    post,
    post,
    post,
    withTask((task) => tasks.reopenTask(state, board, task, id)),
    ...unlessCalm(withTask((task) => tasks.dropTask(state, task, id))),
    withTask((task) => tasks.reassignTask(state, board, task, choose([name(), ""]), id)),
  ];
  if (crew) return steer;

  const member = [
    ...unlessCalm(...anyone),
    () => sendMail(state, board, session, { to: name(), text: "Tell me.", waitForReply: true }),
    () => sendMail(state, board, session, { to: choose([name(), "*"]), text: "Hello." }),
    () => addPost(state, board, id, { kind: choose(["notice", "recommendation", "decision"]), text: "So.", tasks: [] }),
    withTask((task) => tasks.addNote(task, id, "A note.")),
  ];
  if (session === board.leader) {
    const recruit = { name: `named${state.seq}`, role: choose(["default", "general"]), prompt: "Help." };
    return [
      ...steer,
      ...member,
      () => spawnTeammate(state, board, { ...recruit, needsPlan: choose([false, false, true]) }),
      () => reviewPlan(board, name(), { approved: choose(YES_OR_NO), feedback: "Well." }),
      ...unlessCalm(() => choose([shutDown(state, board, choose([name(), "*"]), id), cleanUp(state, board, id)])),
    ];
  }
  const task = claimOf(state, session);
  const plan = () => submitPlan(state, session, "A plan.");
  if (!task) return [...member, plan, withTask((wanted) => tasks.claimTask(state, wanted, session))];
  const finish = () =>
    tasks.whyNotFinishable(state, task, session)
      ? plan()
      : tasks.finishTask(task, { summary: "Done.", confidence: "high", artifacts: [] });
  return [
    ...Array<() => Verdict>(6).fill(finish),
    ...member,
    () => tasks.blockTask(task, session, "Stuck."),
    () => tasks.returnTask(task, "The check failed."),
    () => tasks.leasePaths(state, task, [], choose(PATHS)),
  ];
}
