import { expect, test } from "vitest";
import { z } from "zod";
import { type LiveEvent, tool } from "../../src/index.ts";
import { calls, fails, type ScriptRequest, says } from "../../src/testing.ts";
import { hang } from "../team.fixture.ts";
import { gate, library } from "./library.fixture.ts";

const lane = (prompt: string, more = {}) => ({ agent: "general", prompt, ...more });

/** Echoes its prompt, unless that is `fail` or `hang`. */
function echo(request: ScriptRequest) {
  if (request.opening === "fail") return says("");
  return request.last.endsWith("hang") ? hang(request) : says(`did ${request.opening}`);
}

test("task and tasks give a ToolResult, and cost no leader call", async () => {
  const { session, model } = library(echo);
  expect(await session.task(lane("a"))).toMatchObject({ name: "task", output: "did a", exitCode: 0 });
  const both = await session.tasks([lane("b", { description: "B" }), lane("fail")]);
  expect(both.exitCode).toBe(1);
  expect(both.output).toMatch(/^## B \(general\)\n\ndid b\n\n## fail \(general, failed\)/);
  expect(new Set(model.requests.map(({ opening }) => opening))).toEqual(new Set(["a", "b", "fail"]));
});

test("parallel keeps the order, isolates failures and queues lanes past the limit", async () => {
  let [now, most] = [0, 0];
  const { session } = library(
    async (request) => {
      most = Math.max(most, ++now);
      await new Promise((resolve) => setTimeout(resolve, request.opening === "a" ? 60 : 5));
      now--;
      return request.opening === "refused" ? fails({ status: 400 }) : echo(request);
    },
    { maxParallelTasks: 2 },
  );
  const outcomes = await session.parallel([
    lane("a", { taskId: "first" }),
    lane("fail"),
    lane("x", { agent: "nobody" }),
    lane("refused"),
    lane("d"),
  ]);
  expect(outcomes).toMatchObject([
    { taskId: "first", success: true, output: "did a" },
    { taskId: "2", success: false },
    { success: false, sessionId: null, output: 'There is no agent "nobody".' },
    { success: false },
    { success: true, output: "did d" },
  ]);
  expect(most).toBe(2);
  expect(await session.parallel([])).toEqual([]);
});

test("a lane's schema is repaired twice, and then fails that lane", async () => {
  const { session, model } = library(({ opening, step }) =>
    says(opening.startsWith("learns") && step ? '{"n":2}' : '{"n":1}'),
  );
  const outputSchema = z.object({ n: z.number().refine((n) => n % 2 === 0, "must be even") });
  const [learns, never] = await session.parallel([lane("learns", { outputSchema }), lane("never", { outputSchema })]);
  expect(learns.structured).toEqual({ n: 2 });
  expect(never).toMatchObject({ success: false, output: expect.stringContaining("must be even") });
  expect(model.requests).toHaveLength(5);
});

test("lanes share a budget of tokens, which refuses only later calls", async () => {
  const { session } = library(() => says("ok", { usage: { inputTokens: 50, outputTokens: 10 } }), {
    maxParallelTasks: 1,
  });
  const { outcomes, budget } = await session.parallel([lane("a"), lane("b"), lane("c")], 100);
  expect(outcomes.map(({ success }) => success)).toEqual([true, true, false]);
  expect(budget).toEqual({ consumedTokens: 120, limitTokens: 100 });
  expect((await session.task(lane("d"))).exitCode).toBe(0);
});

test("items advance independently, and a stage that throws, is slow or fails ends only its chain", async () => {
  const overtaken = gate();
  const { session } = library(async (request) => {
    if (request.opening === "slow") await overtaken.opened;
    if (request.opening === "did quick") overtaken.open();
    return echo(request);
  });
  const outcomes = await session.pipeline(
    ["slow", "quick", "throws", "stalls", "fail", "skip", "short"],
    [
      ({ item }) => (item === "skip" ? null : lane(item)),
      ({ item, previous }) => {
        if (item === "throws") throw new Error("no such file");
        if (item === "stalls") return new Promise(() => {});
        return item === "short" ? null : lane(previous?.output ?? "");
      },
    ],
    50,
  );
  expect(outcomes).toMatchObject([
    { output: "did did slow" },
    { output: "did did quick" },
    { success: false, output: "Stage 2 did not start: no such file" },
    { success: false, output: expect.stringContaining("more than 50 ms") },
    { success: false, agent: "general" },
    null,
    { output: "did short" },
  ]);
});

test("a pipeline between two stages does not start a cancelled run again", async () => {
  const between = gate();
  const { session, model } = library(echo);
  const second = () => {
    between.open();
    return new Promise<null>(() => {});
  };
  const outcomes = session.pipeline(["a"], [({ item }) => lane(item), second]);
  await between.opened;
  expect(await session.cancelRun()).toBe(true);
  expect(await outcomes).toMatchObject([{ success: false, output: expect.stringContaining("cancelled") }]);
  expect(model.requests).toHaveLength(1);
});

test("a workflow skips what succeeded in another session, and reruns what failed or changed", async () => {
  let healthy = false;
  const { session, open, model } = library(({ opening }) =>
    says(opening === "flaky" && !healthy ? "" : `did ${opening}`),
  );
  const first = await session.parallelResumable([lane("same"), lane("flaky"), lane("old", { taskId: "c" })], "w");
  expect(first.map(({ success }) => success)).toEqual([true, false, true]);
  await session.close();
  healthy = true;
  model.requests.length = 0;

  const second = await open().parallelResumable([lane("new", { taskId: "c" }), lane("same"), lane("flaky")], "w");
  expect(second.map(({ output }) => output)).toEqual(["did new", "did same", "did flaky"]);
  expect(second[1].sessionId).toBe(first[0].sessionId);
  await open().parallelResumable([lane("same")], "another");
  expect(model.requests.map(({ opening }) => opening)).toEqual(["new", "flaky", "same"]);
  await expect(open().parallelResumable([lane("a"), lane("a")], "w")).rejects.toThrow("its own taskId");
});

test("aborting one call, or a message, leaves the session's other calls at work", async () => {
  const [finish, lanes, message] = [gate(), new AbortController(), new AbortController()];
  const { session, model } = library(async (request) => {
    if (request.opening === "patient") await finish.opened;
    return echo(request);
  });
  const patient = session.task(lane("patient"));
  const aborted = session.parallel([lane("hang")], { signal: lanes.signal });
  const sent = session.send("leader, hang", { signal: message.signal });
  expect((await session.task(lane("quick"))).output).toBe("did quick");
  await expect.poll(() => model.requests.length).toBe(4);

  lanes.abort();
  expect(await aborted).toMatchObject([{ success: false, output: expect.stringContaining("was stopped") }]);
  message.abort();
  expect(await sent).toMatchObject({ status: "cancelled" });
  finish.open();
  expect(await patient).toMatchObject({ exitCode: 0, output: "did patient" });
  expect(model.requests).toHaveLength(4);
});

test("work from code takes up neither a cancelled leader's tasks nor the lanes of a call that was cut short", async () => {
  const abort = new AbortController();
  const post = (title: string) => calls("create_task", { title, description: title });
  const { session, model } = library(
    (request) => {
      if (request.opening === "plan") return request.step ? says("Waiting.") : [post("one"), post("two")];
      return request.opening.includes("<tl:task") ? hang(request) : echo(request);
    },
    { team: { mode: "auto", size: 1 } },
  );
  const sent = session.send("plan", { signal: abort.signal });
  await expect.poll(() => model.requests.length).toBe(3);
  abort.abort();
  await sent;
  const cut = session.task(lane("hang"));
  await expect.poll(() => model.requests.length).toBe(4);
  await session.pause("lunch");
  expect(await cut).toMatchObject({ exitCode: 1, output: "The run is paused: lunch" });

  await session.task(lane("a"));
  expect(model.requests.slice(3).map(({ opening }) => opening)).toEqual(["hang", "a"]);
});

test("a tool can hand work to a role of its own session", async () => {
  const run = async () => (await session.task(lane("inner"))).output;
  const tools = [tool({ name: "ask", description: "Asks.", input: z.object({}), run })];
  const { session } = library(
    (request) => (request.opening === "inner" ? echo(request) : request.step ? says(request.last) : calls("ask")),
    { agent: { tools } },
  );
  expect((await session.send("Go.")).output).toBe("did inner");
});

test("children are listed and cancelled by the ids that live and replayed events carry", async () => {
  const live: LiveEvent[] = [];
  const { session } = library(echo, { onEvent: (event) => void live.push(event) });
  expect(await session.subagentTasks()).toEqual([]);
  const [id] = (await session.task(lane("hang", { background: true }))).taskIds;
  await session.task(lane("a"));
  expect(await session.pendingSubagentTasks()).toMatchObject([{ taskId: id, parentSessionId: session.id }]);

  expect(await session.cancelSubagentTask(id)).toBe(true);
  expect(await session.cancelSubagentTask(id)).toBe(false);
  expect(await session.subagentTasks()).toMatchObject([
    { taskId: id, status: "cancelled", success: false },
    { status: "completed", output: "did a" },
  ]);

  const { runId } = await session.send("later");
  const [first, second] = await session.runs();
  expect(second).toMatchObject({ runId, status: "completed" });
  const replayed = [...(await session.runEvents(first.runId)), ...(await session.runEvents(runId))];
  expect(replayed).toEqual(live.filter((event) => "seq" in event && event.seq >= first.seq));
  expect(replayed).toContainEqual(expect.objectContaining({ type: "session.ended", session: id }));
});

test("cancelRun stops everything in the run that it names, and no later one", async () => {
  const { session } = library(echo);
  const { runId } = await session.send("first");
  const [sent, task] = [session.send("hang"), session.task(lane("hang"))];
  expect(await session.cancelRun(runId)).toBe(false);
  expect(await session.cancelRun((await session.runs())[1].runId)).toBe(true);
  expect([(await sent).status, (await task).exitCode]).toEqual(["cancelled", 1]);
  await expect(session.cancelRun("nope")).rejects.toThrow('no run "nope"');
});
