import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { Agent, tool } from "../src/index.ts";
import { calls, says, scripted } from "../src/testing.ts";
import { done, latch, nameIn, scratch, spawn, task, taskIn, team } from "./team.fixture.ts";

test("a teammate whose tool never returns and ignores cancellation is stopped, and another takes its task", async () => {
  const { dir, env } = scratch();
  const stuck = latch();
  const run = () => (stuck.open(), new Promise<string>(() => {}));
  const tools = [tool({ name: "jam", description: "Jams.", input: z.object({}), run })];
  const model = scripted(({ step }) => {
    if (step === 0) return [task("a"), task("b")];
    return step === 1 ? stuck.opened.then(() => calls("shutdown_teammate", { name: "self-1" })) : says("Done.");
  });
  const teammateModel = scripted((request) => (nameIn(request) === "self-1" ? calls("jam", {}) : done()), {
    name: "mate",
  });
  const session = new Agent({ model, teammateModel, tools }).session(dir, { env });
  onTestFinished(() => session.close());

  expect((await session.send("Go.")).status).toBe("completed");
  expect(teammateModel.requests.filter((request) => nameIn(request) === "self-1")).toHaveLength(1);
  expect(teammateModel.requests.map(taskIn).sort()).toEqual(["T1", "T1", "T2"]);
});

test("while a child takes ten minutes, its parent makes no call", async () => {
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const parked = latch();
  const { session, leader } = await team({
    onEvent: ({ type }) => type === "turn.ended" && parked.open(),
    leader: async ({ opening, step }) => {
      if (opening.includes("Dig.")) {
        await parked.opened;
        await vi.advanceTimersByTimeAsync(600_000);
        return says("Gold.");
      }
      return step ? says("Waiting.") : calls("delegate", { agent: "explore", prompt: "Dig.", background: true });
    },
  });
  expect((await session.send("Go.")).status).toBe("completed");
  const own = leader.requests.filter(({ opening }) => opening === "Go.");
  expect(own.map(({ last }) => last.includes("Gold."))).toEqual([false, false, true]);
});

test("eight teammates that pause three times each cost the leader one wake-up, at the end", async () => {
  const names = [...Array(8).keys()].map((index) => `m${index}`);
  const { session, leader, mate } = await team({
    leader: [names.map((name) => spawn(name)), says("Waiting."), says("Done.")],
    // A baton goes round the ring twice, and each holder pauses after passing it on.
    mate: (request) => {
      const at = names.indexOf(nameIn(request) ?? "");
      const passes = at === 0 && !request.step ? 0 : Number(/baton (\d+)/.exec(request.last)?.[1] ?? 16);
      if (passes === 16) return says("Nothing to report.");
      return calls("send_message", { to: names[(at + 1) % 8], message: `baton ${passes + 1}` });
    },
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(mate.requests.length).toBeGreaterThanOrEqual(8 * 4);
  expect(leader.requests).toHaveLength(3);
});
