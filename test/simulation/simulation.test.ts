import { expect, onTestFinished, test, vi } from "vitest";
import { storyOf } from "../../src/core/invariants.fixture.ts";
import { scratch } from "../team.fixture.ts";
import { audit, reached } from "./audit.ts";
import { Simulation } from "./simulate.ts";

// TEAMLOOM_SEEDS=10000 plays that many from TEAMLOOM_FIRST_SEED, and prints what they reach. One prints its journal.
const asked = process.env.TEAMLOOM_SEEDS;
const seeds = Number(asked ?? 300);
const first = Number(process.env.TEAMLOOM_FIRST_SEED ?? 1);

/** Without these, the simulation would pass for want of trying. */
const MUST_REACH = [
  ...["completed", "incomplete", "failed", "paused", "awaiting_human", "cancelled"].map((end) => `run.ended ${end}`),
  ...["reply", "plan", "approval", "job"].map((wait) => `tool.waiting ${wait}`),
  ...["429", "529", "too long", "cut", "silent"].map((fault) => `fault ${fault}`),
  ...["finished", "blocked", "reopened", "dropped", "stranded"].map((change) => `task.${change}`),
  ...["crash before", "crash after", "was not run again", "history.compacted", "session.ended failed"],
];

test("erratic teams, provider faults and crashes break no promise", { timeout: 60_000 + 2000 * seeds }, async () => {
  const { env } = scratch();
  vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const tally: Record<string, number> = {};
  const failures: string[] = [];

  for (let seed = first; seed < first + seeds && failures.length < 20; seed++) {
    try {
      const played = await Simulation.play(seed, env);
      if (seeds === 1) console.log(storyOf(played.journal));
      audit(played);
      for (const kind of reached(played)) tally[kind] = (tally[kind] ?? 0) + 1;
    } catch (error) {
      failures.push(`seed ${seed}: ${seeds === 1 ? (error as Error).stack : (error as Error).message}`);
    }
  }

  if (asked) console.log(Object.entries(tally).sort().join("\n"));
  expect(failures.join("\n")).toBe("");
  if (!asked) expect(MUST_REACH.filter((kind) => !tally[kind])).toEqual([]);
});
