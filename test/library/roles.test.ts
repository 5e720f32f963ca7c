import { expect, test } from "vitest";
import { z } from "zod";
import { Agent, tool, type WorkerAgent } from "../../src/index.ts";
import { calls, type ScriptRequest, says, scripted } from "../../src/testing.ts";
import { hang } from "../team.fixture.ts";
import { library } from "./library.fixture.ts";

const worker = (more: Partial<WorkerAgent> = {}) => ({ name: "worker", description: "Works.", ...more });
const job = { agent: "worker", prompt: "Go." };
const act = tool({ name: "act", description: "Acts.", input: z.object({}), run: () => "acted" });
const actOnce = ({ step, last }: ScriptRequest) => (step ? says(last) : calls("act"));

test.each([
  ["read_only", false, "change nothing"],
  ["planner", false, "You design a change"],
  ["implementer", true, "through to its end"],
  ["verifier", false, "by running it"],
  ["reviewer", false, "You review code"],
  ["custom", true, ""],
] as const)("a worker of kind %s has that kind's prompt and tools", async (kind, writes, words) => {
  const { session, model } = library([says("Done.")], { files: {}, workerAgents: [worker({ kind })] });
  await session.task(job);
  expect(model.requests[0].system).toContain(words);
  expect(model.requests[0].tools.includes("write")).toBe(writes);
});

test("a worker registered during a run has its own model and limit, and the agent's tools", async () => {
  const own = scripted(() => calls("act"));
  const { session, open } = library(hang, { agent: { tools: [act] } });
  await session.task({ agent: "general", prompt: "Wait.", background: true });
  session.registerWorkerAgent(worker({ model: own, maxSteps: 2 }));
  expect(await session.task(job)).toMatchObject({ exitCode: 1, output: expect.stringContaining("limit of 2") });
  expect(own.requests.map(({ last }) => last)).toEqual(["Go.", "acted"]);

  await session.close();
  const { definitions } = await open({ sessionId: session.id }).prepare();
  expect(definitions.roles.map(({ name }) => name)).toContain("worker");
});

test.each([
  [{ permissions: { ask: ["act"] } }, false, 0],
  [{ permissions: { ask: ["act"] }, kind: "verifier" }, false, 0],
  [{ permissions: { ask: ["act"], deny: ["Bash"] } }, true, 0],
  [{ permissions: { ask: ["act"] }, confirmationInheritance: "auto_approve" }, true, 0],
  [{ permissions: { ask: ["act"], deny: ["Bash"] }, confirmationInheritance: "deny_on_ask" }, false, 0],
  [{ permissions: { ask: ["act"] }, confirmationInheritance: "inherit_parent" }, true, 1],
] as [Partial<WorkerAgent>, boolean, number][])("a worker's own ask is settled: %j", async (more, acts, questions) => {
  let asked = 0;
  const { session } = library(actOnce, {
    workerAgents: [worker({ ...more, tools: [act] })],
    confirm: () => ++asked > 0,
  });
  expect((await session.task(job)).output === "acted").toBe(acts);
  expect(asked).toBe(questions);
});

test("auto_approve does not settle the session's ask", async () => {
  const { session } = library(actOnce, {
    workerAgents: [worker({ tools: [act], confirmationInheritance: "auto_approve" })],
    permissions: { ask: ["act"] },
  });
  expect((await session.task(job)).output).not.toBe("acted");
});

test("autoDelegation asks the leader to pick roles, and holds it to maxTasks for each message", async () => {
  const handOver = calls("delegate", { agent: "worker", description: "part", prompt: "Part." });
  const { session, model } = library(
    ({ system, last }) => {
      if (!system.includes("at most 2")) return says("Report.");
      return last === "Go." ? [handOver, handOver, handOver] : says(last);
    },
    { workerAgents: [worker()], autoDelegation: { enabled: true, maxTasks: 2 } },
  );
  expect((await session.send("Go.")).output).toMatch(/^Report.\nReport.\nYou may start 2 jobs/);
  await session.send("Go.");
  expect(await session.subagentTasks()).toHaveLength(4);
  expect(model.requests[0].system).toContain("- worker: Works.");
});

test("@role starts that role at once, and the leader is called once, with its report", async () => {
  const own = scripted([says("Two faults.")]);
  const { session, model } = library([says("Fixed.")], { workerAgents: [worker({ model: own })] });
  expect(await session.send("@Worker, check this.")).toMatchObject({ status: "completed", output: "Fixed." });
  expect(own.requests[0].opening).toContain("@Worker, check this.");
  expect(model.requests[0].opening).toMatch(/^@Worker, check this.[\s\S]*Two faults./);
});

test.each([
  ["mail me@worker.org, add @worker/core or `@worker`, see @workers and @default", {}],
  ["@worker go", { permissions: { deny: ["Agent(worker)"] } }],
  ["@worker go", { maxDepth: 0 }],
])("no role is picked by %j with %j", async (text, options) => {
  const { session } = library([says("Done.")], { workerAgents: [worker()], ...options });
  expect((await session.send(text)).output).toBe("Done.");
  expect(await session.subagentTasks()).toEqual([]);
});

test("planningMode enabled has a read-only plan made first, also across a pause", async () => {
  const { session, open, model } = library([says("1. Look."), says("Looked.")], {
    files: {},
    planningMode: "enabled",
    budget: { calls: 1 },
  });
  expect((await session.send("Fix it.")).status).toBe("paused");
  expect((await open({ sessionId: session.id, budget: { calls: 2 } }).resume()).output).toBe("Looked.");
  expect(model.requests[0].tools).not.toContain("write");
  expect(model.requests[1].opening).toMatch(/^Fix it.[\s\S]*1. Look./);
});

test.each([
  ["auto", true],
  ["disabled", false],
] as const)("planningMode %s offers the planner and the board: %s", async (planningMode, offered) => {
  const { session, model } = library([says("Done.")], { files: {}, planningMode });
  await session.send("Go.");
  expect(model.requests[0].system.includes("- plan:")).toBe(offered);
  expect(model.requests[0].tools.includes("create_task")).toBe(offered);
});

test("an embedded agent reads its project's files, and the user's own only when asked to", async () => {
  const role = (name: string) => `---\nname: ${name}\ndescription: x\n---\nx`;
  const { session, open } = library([], {
    files: {
      "AGENTS.md": "Project.",
      ".a3s/agents/ours.md": role("ours"),
      "../home/.claude/CLAUDE.md": "Personal.",
      "../home/.claude/agents/mine.md": role("mine"),
      "../home/.claude/settings.json": '{"permissions":{"allow":["Bash"]}}',
    },
  });
  const seen = async (one: typeof session) => {
    const { definitions, config } = await one.prepare();
    const roles = definitions.roles.filter(({ source }) => source !== "built-in").map(({ name }) => name);
    return [...roles, ...definitions.instructions.map(({ text }) => text), ...config.policy.allow].sort();
  };
  expect(await seen(session)).toEqual(["Project.", "ours"]);
  expect(await seen(open({ personalFiles: true }))).toEqual(["Bash", "Personal.", "Project.", "mine", "ours"]);
});

test("wrong options and unknown keys are refused by name", async () => {
  const { agent, session, open } = library([]);
  expect(() => new Agent({ instruction: "x" } as never)).toThrow('"instruction"');
  expect(() => new Agent({ model: {} as never })).toThrow("model: expected");
  expect(() => new Agent({ tools: [act, act] })).toThrow("two tools are called act");
  expect(() => new Agent({ tools: [{ name: "act" } as never] })).toThrow("made by tool()");
  expect(() => agent.session(undefined, { budgets: {} } as never)).toThrow('"budgets"');
  expect(() => agent.session({ store: ":memory:" } as never)).toThrow("Wrong folder");
  expect(() => session.registerWorkerAgent(worker({ kind: "wizard" as never }))).toThrow("kind:");
  await expect(session.send("x", { schema: {} } as never)).rejects.toThrow('"schema"');
  await expect(session.task({ agent: "general", prompt: " " })).rejects.toThrow("prompt: must not be empty");
  await expect(open({ workerAgents: [worker({ model: "gpt" })] }).task(job)).rejects.toThrow("not a model name");
  await session.close();
  await expect(session.task(job)).rejects.toThrow("closed");
});
