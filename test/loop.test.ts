import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, fails, type ScriptRequest, says } from "../src/testing.ts";
import { done, hang, heard, latch, nameIn, parts, spawn, task, team } from "./team.fixture.ts";

const isSummary = ({ tools }: ScriptRequest) => tools.length === 0;
const priced = {
  models: {
    "scripted/leader": { price: { input: 1, output: 2, cacheRead: 0.1 } },
    "scripted/mate": { price: { input: 1, output: 2, cacheRead: 0.1 } },
  },
};
const usage = { inputTokens: 100_000, outputTokens: 0, cacheReadTokens: 1000 };

test("a cut-off write never runs and the model is told why, while a call with no arguments does run", async () => {
  const broken = '{"file_path": "a.txt", "content": "half';
  const { session, leader, dir } = await team({
    leader: [
      calls("write", broken, { cutOff: true }),
      calls("write", broken),
      calls("list_tasks", ""),
      calls("teleport"),
      says("Done."),
    ],
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(existsSync(join(dir, "a.txt"))).toBe(false);
  expect(leader.requests.slice(1).map(({ last }) => last)).toEqual([
    expect.stringMatching(/length limit/),
    expect.stringMatching(/JSON/),
    expect.stringContaining("No tasks."),
    expect.stringMatching(/no tool "teleport".*read, write/),
  ]);
});

test("a wrong shape is shown the right one, and repeating it is bounded", async () => {
  const { session, leader } = await team({
    leader: () => calls("delegate", { agent: " Explore ", description: "x", prompt: { goal: "x" } }),
  });
  expect(await session.send("Go.")).toMatchObject({
    status: "incomplete",
    reason: expect.stringContaining("kept calling delegate"),
  });
  expect(leader.requests[1].last).toContain(
    "{agent: string, description?: string, prompt: string, background?: boolean}",
  );
  expect(leader.requests).toHaveLength(7);
});

test("empty replies and calls written as text are corrected a bounded number of times, and never count as an answer", async () => {
  const asText = says('<tool_call>{"name": "glob", "arguments": {"pattern": "*"}}</tool_call>');
  const healed = await team({ leader: [says(""), asText, says("Done.")] });
  expect(await healed.session.send("Go.")).toMatchObject({ status: "completed", output: "Done." });
  expect(healed.leader.requests[2].last).toContain("real tool call");
  const mute = await team({ leader: () => says("") });
  expect((await mute.session.send("Go.")).status).toBe("incomplete");
  expect(mute.leader.requests).toHaveLength(3);
});

test("calls of one reply keep their order around a change", async () => {
  const read = calls("read", { file_path: "a.txt" });
  const { session, leader } = await team({
    files: { "a.txt": "before" },
    leader: [[read, read, calls("write", { file_path: "a.txt", content: "after" }), read], says("Done.")],
  });
  await session.send("Go.");
  expect(leader.requests[1].last.match(/before|after/g)).toEqual(["before", "before", "after"]);
});

test("two delegations and a read in one reply run together and give three results; children get only a brief", async () => {
  const second = latch();
  const hand = (prompt: string) => calls("delegate", { agent: "explore", description: prompt, prompt });
  const { session, leader } = await team({
    files: { "a.txt": "content" },
    leader: async ({ opening, step }) => {
      if (opening.includes("first job")) return second.opened.then(() => says("report one"));
      if (opening.includes("second job")) return (second.open(), says("report two"));
      return step ? says("Done.") : [hand("first job"), calls("read", { file_path: "a.txt" }), hand("second job")];
    },
  });
  expect((await session.send("The secret brief.")).status).toBe("completed");
  expect(heard(leader.requests[1])).not.toContain("secret");
  expect(leader.requests[1].tools).not.toContain("write");
  expect(leader.requests[3].last).toMatch(/report one[\s\S]*content[\s\S]*report two/);
});

test("when every agent starts five more, depth bounds the tree and one slot is enough", async () => {
  const five = Array.from({ length: 5 }, (_, n) =>
    calls("delegate", { agent: "general", description: "more", prompt: `More ${n}.` }),
  );
  const { session, sessions } = await team({
    maxParallelTasks: 1,
    leader: ({ step }) => (step ? says("Done.") : five),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect((await sessions.views(session.id, "session")).session).toHaveLength(1 + 5 + 25);
});

test("usage by session and task adds up to the total, with cache tokens apart and a child charged to its task", async () => {
  const hand = calls("delegate", { agent: "general", description: "x", prompt: "Help." }, { usage });
  const { session, sessions } = await team({
    settings: {
      models: Object.fromEntries(
        Object.entries(priced.models).map(([name, model]) => [name, { ...model, contextWindow: 1e6 }]),
      ),
    },
    leader: [{ ...task("a"), usage }, says("Waiting.", { usage }), says("Done.", { usage })],
    mate: (request) => (nameIn(request) ? [hand, { ...done(), usage }][request.step] : says("Helped.", { usage })),
  });
  const result = await session.send("Go.");
  const report = await sessions.usage(session.id);
  expect(report.total).toMatchObject({ calls: 6, input_tokens: 600_000, cache_read_tokens: 6000, cost_usd: 0.6006 });
  expect(result.usage.costUsd).toBeCloseTo(0.6006);
  expect(report.sessions.map(({ calls }) => calls)).toEqual([3, 2, 1]);
  expect(report.tasks).toMatchObject([{ label: "T1", calls: 3 }]);
});

test("the budget blocks the next call and keeps what was done; with more, the run goes on from there", async () => {
  const { session, agent, env, mate, board } = await team({
    settings: priced,
    team: { size: 1 },
    budget: { usd: 0.15 },
    leader: [[task("a"), task("b"), task("c")], says("Waiting."), says("Done.")],
    mate: () => ({ ...done(), usage }),
  });
  expect(await session.send("Go.")).toMatchObject({ status: "paused", reason: expect.stringContaining("$0.15") });
  expect((await board()).tasks.map(({ status }) => status)).toEqual(["done", "done", "claimed"]);
  expect((await agent.resume(session.id, { env })).status).toBe("paused");
  expect((await agent.resume(session.id, { env, budget: { usd: 1 } })).status).toBe("completed");
  expect(mate.requests).toHaveLength(3);
});

test("the limit on calls is exact however many teammates call at once, and an assignment has its own", async () => {
  const busy = (request: ScriptRequest) => calls("glob", { pattern: `*.${request.step}` });
  const leader = ({ step }: ScriptRequest) =>
    step ? says("Waiting.") : ["a", "b", "c", "d"].map((title) => task(title));
  const tree = await team({ budget: { calls: 9 }, leader, mate: busy });
  expect(await tree.session.send("Go.")).toMatchObject({ status: "paused", usage: { calls: 9 } });
  expect(tree.mate.requests).toHaveLength(7);
  const one = await team({ budget: { callsPerAssignment: 3 }, leader, mate: busy });
  expect(await one.session.send("Go.")).toMatchObject({
    status: "paused",
    reason: expect.stringContaining("3 model calls on one assignment"),
  });
  expect(one.mate.requests).toHaveLength(12);
});

test("after a compaction with a nonsense summary the leader still has its goal, roster and tasks, and a result arrives once", async () => {
  const [summarising, finished] = [latch(), latch()];
  let replies = 0;
  const { session, leader } = await team({
    onEvent: ({ type }) => type === "task.finished" && finished.open(),
    leader: async (request) => {
      if (isSummary(request)) return (summarising.open(), finished.opened.then(() => says("banana")));
      if (replies++ === 0)
        return [
          spawn("ann"),
          task("the parser", { assignee: "ann" }),
          calls("post", { kind: "notice", text: "Port 4711." }),
        ];
      return replies === 2 ? calls("glob", { pattern: "*" }, { usage: { inputTokens: 10_000_000 } }) : says("Done.");
    },
    mate: () => summarising.opened.then(() => done("parser-result")),
  });
  expect((await session.send("Build the compiler.")).status).toBe("completed");
  const last = leader.requests.at(-1);
  expect(last?.opening).toMatch(/Build the compiler[\s\S]*Port 4711[\s\S]*T1.*the parser[\s\S]*ann:[\s\S]*banana/);
  expect(last?.system).toBe(leader.requests[0].system);
  expect(heard(last).match(/parser-result/g)).toHaveLength(1);
});

test("a refusal for length compacts and retries, and the task stays with its worker", async () => {
  const { session, mate, board } = await team({
    files: { "big.txt": "a long line of text\n".repeat(50_000) },
    leader: [task("digest"), says("Waiting."), says("Done.")],
    mate: (request) => {
      if (heard(request).length > 10_000) return fails({ overflow: true });
      if (isSummary(request)) return says("Read it.");
      return request.opening.includes("<tl:summary") ? done() : calls("read", { file_path: "big.txt" });
    },
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(mate.requests.at(-1)?.opening).toContain("Do digest.");
  expect((await board()).tasks[0].claim_generation).toBe(1);
});

test("a brief that the model cannot hold fails with the cause, and is never cut silently", async () => {
  const { session, leader } = await team({ leader: () => fails({ overflow: true }) });
  expect((await session.send("word ".repeat(50_000))).status).toBe("failed");
  expect(leader.requests).toHaveLength(1);
});

test("in a small window, output is clipped and long work is compacted before it overflows", async () => {
  let reads = 0;
  const { session, leader } = await team({
    settings: { models: { "scripted/leader": { contextWindow: 8192 } } },
    files: { "big.txt": Array.from({ length: 5000 }, (_, n) => `line number ${n}`).join("\n") },
    leader: (request) => {
      if (isSummary(request)) return says("Reading on.");
      return reads < 30 ? calls("read", { file_path: "big.txt", offset: 1 + 150 * reads++ }) : says("Done.");
    },
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(leader.requests.filter(isSummary).length).toBeGreaterThan(1);
  expect(Math.max(...leader.requests.map((request) => request.system.length + heard(request).length))).toBeLessThan(
    8192 * 3,
  );
});

test("a bad key fails the run at once, and it can be resumed", async () => {
  const { session, agent, env } = await team({
    leader: ({ step }) => (step ? says("Done.") : task("a")),
    mate: [fails({ status: 401, message: "invalid key" }), done()],
  });
  expect(await session.send("Go.")).toMatchObject({ status: "failed", reason: expect.stringContaining("invalid key") });
  expect((await agent.resume(session.id, { env })).status).toBe("completed");
});

test("of four teammates one cannot start: three run, and the leader is told", async () => {
  const { session, leader } = await team({
    files: { ".claude/agents/odd.md": "---\nname: odd\ndescription: Odd.\nmodel: nowhere/none\n---\nOdd." },
    leader: ({ step }) => (step ? says("Done.") : [spawn("a"), spawn("b"), spawn("c"), spawn("d", { agent: "odd" })]),
    mate: () => says("Ran."),
  });
  await session.send("Go.");
  expect(heard(leader.requests.at(-1))).toMatch(/d failed.*nowhere/);
  expect(heard(leader.requests.at(-1)).match(/Ran\./g)).toHaveLength(3);
});

test("a paused team comes back where it was: done work stays done, the claim goes on, unread mail arrives", async () => {
  const working = latch();
  let paused = false;
  const { session, sessions, agent, env, mate, board } = await team({
    leader: [
      [spawn("ann"), task("a"), task("b", { assignee: "ann", blocked_on: ["T1"] })],
      says("Waiting."),
      says("Done."),
    ],
    mate: parts({
      T1: [done()],
      ann: [says("I know the code."), (request) => (paused ? done() : (working.open(), hang(request)))],
    }),
  });
  const first = session.send("Go.");
  await working.opened;
  await sessions.command(session.id, { type: "message", to: "ann", text: "Mind the gap." });
  await session.pause();
  paused = true;
  expect((await first).status).toBe("paused");

  expect((await agent.resume(session.id, { env })).status).toBe("completed");
  expect(mate.requests).toHaveLength(4);
  expect(mate.requests[3].messages[1]).toMatchObject({ parts: [{ text: "I know the code." }] });
  expect(heard(mate.requests[3]).match(/Mind the gap/g)).toHaveLength(1);
  expect((await board()).tasks.map(({ claim_generation }) => claim_generation)).toEqual([1, 1]);
});

test("a workspace that is deleted under a run fails it, naming the folder", async () => {
  const { session, dir } = await team({
    leader: () => (rmSync(dir, { recursive: true }), calls("write", { file_path: "a.txt", content: "x" })),
  });
  expect(await session.send("Go.")).toMatchObject({
    status: "failed",
    reason: expect.stringContaining(`${dir} is gone`),
  });
  expect(existsSync(dir)).toBe(false);
});

test("a child's missing result stays visible on its task and in the run, whatever its parent says", async () => {
  const { session, sessions, leader } = await team({
    leader: [task("a"), says("Waiting."), says("Done.")],
    mate: (request) => {
      if (!nameIn(request)) return fails({ status: 400, message: "boom" });
      return request.step
        ? done("All fine.")
        : calls("delegate", { agent: "explore", description: "look", prompt: "Look." });
    },
  });
  await session.send("Go.");
  expect(leader.requests[2].last).toMatch(/gave no result for "look".*boom/);
  expect((await sessions.read(session.id)).problems.join()).toContain('gave no result for "look"');
});
