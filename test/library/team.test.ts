import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { Agent, Sessions, Team, TeamMode, type TeamOptions, tool } from "../../src/index.ts";
import { calls, fails, type Script, type ScriptRequest, says, scripted } from "../../src/testing.ts";
import { hang, scratch } from "../team.fixture.ts";
import { gate } from "./library.fixture.ts";

function member(name: string, script: Script = () => says(`${name}'s answer`)) {
  const model = scripted(script);
  return Object.assign(new Agent({ name, instructions: `Be ${name}.`, model }), { requests: model.requests });
}

function teamOf(mode: TeamMode, script: Script, members: TeamOptions["members"], more: Partial<TeamOptions> = {}) {
  const model = scripted(script);
  const team = new Team({ mode, model, members, env: scratch().env, ...more });
  onTestFinished(() => team.close());
  return Object.assign(team, { requests: model.requests });
}

const hand = (member_name: string, task = "Do it.") => calls("delegate_to_member", { member_name, task });
const route = (member_name: string) => calls("route_to_member", { member_name });
const post = (assignee?: string, more = {}) =>
  calls("create_task", { title: "Part", description: "Do it.", assignee, ...more });

/** For each mode, a leader that uses one member and repeats what it hears. */
function leading(mode: TeamMode, name: string) {
  return ({ last }: ScriptRequest) => {
    if (mode === "route") return route(name);
    if (last.includes("'s answer")) return says(`Heard ${/\w+'s answer/.exec(last)}`);
    if (mode === "coordinate") return hand(name);
    return last.includes("Posted") ? says("Waiting.") : post(name);
  };
}

const MODES = Object.values(TeamMode);

describe.each(MODES)("mode %s", (mode) => {
  test("gives its leader that mode's tools", async () => {
    const team = teamOf(mode, leading(mode, " ANN "), [member("Ann")]);
    expect(await team.run("Go.")).toMatchObject({
      status: "completed",
      output: expect.stringContaining("Ann's answer"),
    });
    const tools = {
      coordinate: ["delegate_to_member"],
      route: ["route_to_member"],
      collaborate: [],
      tasks: ["create_task", "update_task", "list_tasks"],
    };
    expect(team.requests[0].tools).toEqual(tools[mode]);
    expect(team.requests[0].system).toContain("- Ann: Be Ann.");
  });

  test("pauses at its budget after each call, and a new Team resumes it with no call repeated", async () => {
    const { env } = scratch();
    const ann = member("Ann");
    const model = scripted(leading(mode, "Ann"));
    const build = () => teamOf(mode, [], [ann], { env, model });
    let result = await build().run("Go.", { budget: { calls: 1 } });
    expect(result.status).toBe("paused");
    for (let calls = 2; result.status === "paused" && calls < 9; calls++) {
      result = await build().resume(result.sessionId, { budget: { calls } });
    }
    expect(result).toMatchObject({ status: "completed", output: expect.stringContaining("Ann's answer") });
    expect(ann.requests).toHaveLength(1);
    expect(result.usage.calls).toBe(model.requests.length + 1);
  });

  test("is cancelled while a member works, and has all its members for the next request", async () => {
    const abort = new AbortController();
    const ann = member("Ann", (request) => {
      if (abort.signal.aborted) return says("Ann's answer");
      setImmediate(() => abort.abort());
      return hang(request);
    });
    const team = teamOf(mode, leading(mode, "Ann"), [ann], { store: ":memory:" });
    const { status, sessionId } = await team.run("Go.", { signal: abort.signal });
    expect(status).toBe("cancelled");
    expect(ann.requests[0].signal.aborted).toBe(true);
    await team.run("Again.", { sessionId, budget: { calls: 12 } });
    expect(ann.requests.length).toBeGreaterThan(1);
  });

  test.each(MODES)("leads a team in mode %s", async (innerMode) => {
    const inner = teamOf(innerMode, leading(innerMode, "Ann"), [member("Ann")], { name: "Inner" });
    const result = await teamOf(mode, leading(mode, "Inner"), [inner]).run("Go.", { budget: { calls: 20 } });
    expect(result).toMatchObject({ status: "completed", output: expect.stringContaining("Ann's answer") });
  });
});

test.each([
  ["coordinate", 12],
  ["collaborate", 12],
  ["tasks", 12],
] as const)("in mode %s, %i members work at once", async (mode, size) => {
  const all = gate();
  let waiting = 0;
  const names = Array.from({ length: size }, (_, index) => `m${index}`);
  const work = async () => {
    if (++waiting === size) all.open();
    await all.opened;
    return says("Done.");
  };
  const start = names.map((name) => (mode === "tasks" ? post(name) : hand(name)));
  const leader = ({ step }: ScriptRequest) => (step || mode === "collaborate" ? says("Merged.") : start);
  const team = teamOf(
    mode,
    leader,
    names.map((name) => member(name, work)),
  );
  expect(await team.run("Go.")).toMatchObject({ status: "completed", output: "Merged." });
});

test("route passes the words and the answer on unchanged, to one member only", async () => {
  const [ann, bob] = [member("Ann", [says("  *as is*\n")]), member("Bob")];
  const team = teamOf("route", [[says("Routing."), route("ann"), route("Bob")]], [ann, bob]);
  expect(await team.run(" My <bill> @Bob\n")).toMatchObject({ output: "  *as is*\n", usage: { calls: 2 } });
  expect(ann.requests[0].opening).toBe(" My <bill> @Bob\n");
  expect(bob.requests).toEqual([]);
});

test("a routed member's failure is not a completed run", async () => {
  const team = teamOf("route", [route("Ann")], [member("Ann", [fails({ status: 400, message: "no thanks" })])]);
  expect(await team.run("Go.")).toMatchObject({ status: "incomplete", reason: expect.stringContaining("no thanks") });
});

test("collaborate gives the leader answers and failures together", async () => {
  const team = teamOf("collaborate", [says("Merged.")], [member("Ann"), member("Bob", [fails({ status: 400 })])]);
  expect((await team.run("Go.")).status).toBe("completed");
  expect(team.requests[0].opening).toMatch(/Ann's answer/);
  expect(team.requests[0].opening).toMatch(/Bob failed/);
});

test.each([
  ["coordinate", true],
  ["coordinate", false],
  ["tasks", true],
  ["tasks", false],
] as const)("in mode %s a later member sees an earlier answer: %s", async (mode, shareMemberInteractions) => {
  const bob = member("Bob");
  const leader = (request: ScriptRequest) => {
    if (request.last.includes("Bob's answer")) return says("Done.");
    return leading(
      mode,
      request.last.includes("Ann's") ? "Bob" : "Ann",
    )({ ...request, last: request.last.replaceAll("'s", "") });
  };
  await teamOf(mode, leader, [member("Ann"), bob], { shareMemberInteractions }).run("The secret request.");
  expect(bob.requests[0].opening.includes("Ann's answer")).toBe(shareMemberInteractions);
  expect(bob.requests[0].opening).not.toContain("secret");
});

test("a task of a cancelled request goes to the same member when it is reopened", async () => {
  const abort = new AbortController();
  const ann = member("Ann", (request) => (abort.signal.aborted ? says("Ann's answer") : hang(request)));
  const reopen = calls("update_task", { task_id: "T1", status: "open" });
  const team = teamOf("tasks", [post("Ann"), says("Waiting."), reopen, says("Waiting."), says("Done.")], [ann], {
    onEvent: ({ type }) => type === "turn.ended" && abort.abort(),
  });
  const { sessionId } = await team.run("Go.", { signal: abort.signal });
  expect(await team.run("Go on.", { sessionId })).toMatchObject({ status: "completed" });
});

test("every task names a member, and one that explores needs no decision", async () => {
  const script = ({ step }: ScriptRequest) => [post(), post("Ann", { kind: "explore" })][step] ?? says("Done.");
  const team = teamOf("tasks", script, [member("Ann")]);
  expect((await team.run("Go.")).status).toBe("completed");
  expect(team.requests[1].last).toContain("Name the member");
});

test.each([
  ["posts", post("Ann")],
  ["reopens", calls("update_task", { task_id: "T1", status: "open" })],
])("a leader that %s tasks without end is stopped at maxIterations", async (_, again) => {
  const ann = member("Ann");
  const leader = ({ step, last }: ScriptRequest) =>
    step ? (last.includes("Ann's") ? again : says("So far.")) : post("Ann");
  const result = await teamOf("tasks", leader, [ann], { maxIterations: 3 }).run("Go.", { budget: { calls: 40 } });
  expect(result).toMatchObject({ status: "incomplete", reason: expect.stringContaining("rounds") });
  expect(ann.requests).toHaveLength(3);
});

test.each(["coordinate", "route"] as const)("in mode %s the answer is held to the team's schema", async (mode) => {
  const learns = ({ step }: ScriptRequest) => says(step ? '{"n":1}' : "one");
  const team = teamOf(mode, mode === "route" ? [route("Ann")] : learns, [member("Ann", learns)], {
    outputSchema: z.object({ n: z.number() }),
  });
  expect((await team.run("Go.")).structured).toEqual({ n: 1 });
});

test("concurrent runs share nothing, and a stream ends with the result", async () => {
  const ann = member("Ann", ({ opening }) => says(opening));
  const team = teamOf("route", () => route("Ann"), [ann], { budget: { calls: 2 } });
  const results = await Promise.all(["a", "b", "c"].map((input) => team.run(input)));
  expect(results.map(({ output, usage }) => output + usage.calls)).toEqual(["a2", "b2", "c2"]);

  const events = [];
  for await (const event of team.stream("d")) events.push(event);
  expect(events).toContainEqual(expect.objectContaining({ type: "session.created", name: "Ann" }));
  expect(events.at(-1)).toMatchObject({ type: "result", output: "d" });
});

test("without a model the leader takes the first member's", async () => {
  const ann = member("Ann", ({ tools }) => (tools.length ? route("Ann") : says("Mine.")));
  expect((await teamOf("route", [], [ann], { model: undefined }).run("Go.")).output).toBe("Mine.");
});

test("a wrong team is refused", async () => {
  expect(() => new Team({ members: [] })).toThrow("members:");
  expect(() => new Team({ members: [new Agent()] })).toThrow("needs a name");
  expect(() => new Team({ members: [member("Ann"), member(" ann")] })).toThrow("is taken");
  expect(() => new Team({ members: [member("Ann")], max_iterations: 3 } as never)).toThrow('"max_iterations"');
  const at = (name: string) => new Agent({ name, model: "openai-compatible/x", baseUrl: `http://${name}.invalid` });
  await expect(teamOf("route", [], [at("a"), at("b")]).run("Go.")).rejects.toThrow("two base URLs");
});

test("a message that reaches a collaborating leader just as it reads its inbox is put to its members", async () => {
  const [ann, { env }] = [member("Ann"), scratch()];
  const sessions = await Sessions.open({ env });
  onTestFinished(() => sessions.close());
  const note = tool({ name: "note", description: "Notes.", input: z.object({}), run: () => "noted" });
  const team = teamOf("collaborate", ({ step }) => (step ? says("Merged.") : calls("note")), [ann], {
    env,
    tools: [note],
    onEvent: (event) =>
      event.type === "tool.finished" && sessions.command(event.session, { type: "message", text: "And this." }),
  });
  await team.run("Go.");
  expect(ann.requests.map(({ opening }) => opening)).toEqual(["Go.", "And this."]);
});

test("a leader that polls the board is parked until its members are through", async () => {
  const parked = gate();
  const ann = member("Ann", () => parked.opened.then(() => says("Ann's answer")));
  const leader = ({ step, last }: ScriptRequest) =>
    step ? (last.includes("Ann's") ? says("Done.") : calls("list_tasks")) : post("Ann");
  const team = teamOf("tasks", leader, [ann], { onEvent: ({ type }) => type === "turn.ended" && parked.open() });
  expect(await team.run("Go.")).toMatchObject({ status: "completed", output: "Done." });
});

test.each([true, false])("a member can look up another's answer only if they are shared: %s", async (shared) => {
  const bob = member("Bob", [calls("list_tasks", { task_id: "T1" }), says("Bob's answer")]);
  const leader = [post("Ann"), says("Waiting."), post("Bob"), says("Waiting."), says("Done.")];
  await teamOf("tasks", leader, [member("Ann"), bob], { shareMemberInteractions: shared }).run("Go.");
  expect(bob.requests[1].last.includes("Ann's answer")).toBe(shared);
});

test("a leader may say of its tasks what is already so", async () => {
  const marked = gate();
  const ann = member("Ann", () => marked.opened.then(() => says("Ann's answer")));
  const mark = (status: string) => calls("update_task", { task_id: "T1", status });
  const team = teamOf(
    "tasks",
    [post("Ann"), mark("in_progress"), says("Waiting."), mark("completed"), says("Done.")],
    [ann],
    {
      onEvent: ({ type }) => type === "turn.ended" && marked.open(),
    },
  );
  expect((await team.run("Go.")).status).toBe("completed");
  expect([2, 4].map((at) => team.requests[at].last)).toEqual(["T1 is already claimed.", "T1 is already done."]);
});
