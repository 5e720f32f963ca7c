import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { SUMMARISER } from "../src/runtime/prompts/recap.ts";
import { calls, type ScriptedModel, says } from "../src/testing.ts";
import { done, heard, latch, noSandbox, parts, spawn, task, taskIn, team } from "./team.fixture.ts";

type Cast = Parameters<typeof team>[0];

const read = (file_path: string) => calls("read", { file_path });
const write = (file_path: string, content: string) => calls("write", { file_path, content });
const edit = (file_path: string, old_string: string, new_string: string) =>
  calls("edit", { file_path, old_string, new_string });
const send = (to: string, message: string) => calls("send_message", { to, message });
const smallWindow = {
  models: { "scripted/leader": { contextWindow: 8192 }, "scripted/mate": { contextWindow: 8192 } },
};

/** Whole runs that between them show a model every kind of text that the runtime writes. */
const RUNS = {
  "a reopened task": () => ({
    team: { mode: "on" },
    files: { "div.js": "export const div = (a, b) => a * b;\n" },
    leader: [
      [
        task("Fix div", { artifacts: ["div.js"] }),
        task("Review the fix", { kind: "review", blocked_on: ["T1"] }),
        task("Document div", { blocked_on: ["T1"] }),
      ],
      says("Posted."),
      calls("update_task", { task_id: "T1", status: "open", note: "Refuse a zero divisor." }),
      says("Reopened."),
      says("div is fixed and reviewed."),
    ],
    mate: parts({
      T1: [read("div.js"), [write("div.js", "export const div = (a, b) => a / b;\n"), done("It divides now.")]],
      T2: [({ opening }) => done(opening.includes("zero") ? "Passed." : "Failed: div(1, 0) gives Infinity.")],
      T3: [done("Documented.")],
    }),
  }),
  "an explore round": () => ({
    isolation: "worktree",
    files: { "cache.txt": "none\n" },
    leader: [
      [
        task("Try LRU", { kind: "explore", artifacts: ["cache.txt"] }),
        task("Try a CDN", { kind: "explore", artifacts: ["cache.txt"] }),
        task("Check LRU", { kind: "review", blocked_on: ["T1"] }),
      ],
      says("Posted."),
      [says("LRU wins."), calls("post", { kind: "decision", text: "LRU.", task_ids: ["T1"] })],
    ],
    mate: parts({
      T1: [[edit("cache.txt", "none", "lru"), done("4 ms.")]],
      T2: [[edit("cache.txt", "none", "cdn"), done("9 ms.")]],
      T3: [[calls("post", { kind: "recommendation", text: "Take LRU.", task_ids: ["T1"] }), done("It holds.")]],
    }),
  }),
  "a debate": () => ({
    leader: ({ step }) => (step ? says("Noted.") : [spawn("optimist"), spawn("sceptic")]),
    mate: parts({
      optimist: [send("sceptic", "It is the cache."), says("I say cache."), says("Agreed: the lock.")],
      sceptic: [
        says("Waiting for a theory."),
        [calls("post", { kind: "notice", text: "The cache is ruled out." }), send("optimist", "No, the lock.")],
        says("I say lock."),
      ],
    }),
  }),
  "a plan rejected and approved": () => ({
    leader: ({ step, last }) => {
      if (!step) return task("Split the module", { require_plan_approval: true });
      if (!last.includes("<tl:plan")) return says("Waiting.");
      return calls("review_plan", { name: "self-1", approve: last.includes("test"), feedback: "Keep it covered." });
    },
    mate: [
      calls("submit_plan", { plan: "Split it." }),
      calls("submit_plan", { plan: "Split it, and test it." }),
      [write("a.js", ""), done()],
    ],
  }),
  "a failed check and a blocked task": () => ({
    permissions: { allow: ["Bash(cat *)"] },
    leader: ({ step, last }) => {
      if (!step) return [task("Write notes", { check: "cat notes.md" }), task("Ship", { blocked_on: ["T1"] })];
      return last.includes("is blocked") ? calls("update_task", { task_id: "T2", status: "dropped" }) : says("Noted.");
    },
    mate: parts({
      T1: [done(), [write("notes.md", "x"), done()]],
      T2: [says("I think so."), calls("update_task", { status: "blocked", note: "No account." })],
    }),
  }),
  "a worktree conflict": () => {
    const [bothStarted, merged] = [latch(), latch()];
    return {
      isolation: "worktree",
      files: { "a.txt": "base\n" },
      onEvent: ({ type }) => type === "task.finished" && merged.open(),
      leader: [[task("one"), task("two")], says("Posted."), says("Both are in.")],
      mate: parts({
        T1: [() => bothStarted.opened.then(() => [edit("a.txt", "base", "one"), done()])],
        T2: [
          () => {
            bothStarted.open();
            return merged.opened.then(() => [edit("a.txt", "base", "two"), done()]);
          },
          read("a.txt"),
          [write("a.txt", "one and two\n"), done()],
        ],
      }),
    };
  },
  "a compaction in an 8k window": () => {
    let pages = 0;
    return {
      settings: smallWindow,
      files: { "log.txt": Array.from({ length: 2000 }, (_, line) => `request ${line} took 5 ms`).join("\n") },
      leader: [task("Find the slow request"), says("Posted."), says("None is slow.")],
      mate: ({ system }) => {
        if (system === SUMMARISER) return says("No slow request so far.");
        return pages < 8 ? calls("read", { file_path: "log.txt", offset: 1 + 100 * pages++ }) : done("None is slow.");
      },
    };
  },
} satisfies Record<string, () => Cast>;

/** Plays a run, and gives the requests of each model exactly as a provider would get them. */
async function play(cast: Cast) {
  const place = await team(cast);
  const watch = (model: ScriptedModel) => vi.spyOn(model, "doStream").mock.calls;
  const spies = [watch(place.leader), watch(place.mate)];
  expect(await place.session.send("Do the job.")).toMatchObject({ status: "completed" });
  const [fromLeader, fromMates] = spies.map((sent) => sent.map(([{ prompt, tools }]) => ({ prompt, tools })));
  return { ...place, fromLeader, fromMates };
}

type Request = Awaited<ReturnType<typeof play>>["fromMates"][number];

/** Cache marks move from request to request, and are no part of what is cached. */
const bytesOf = (value: unknown) =>
  JSON.stringify(value, (key, part) => (key === "providerOptions" ? undefined : part));
const prefixOf = ({ prompt, tools }: Request) => prompt[0].content + bytesOf(tools);
const isSummary = ({ prompt }: Request) => prompt[0].content === SUMMARISER;

/** One token for every 3.5 characters of the system prompt and the tools' JSON, which is more than tokenizers count. */
const tokensOf = (request: Request) => Math.ceil(prefixOf(request).length / 3.5);

describe.each(Object.entries(RUNS))("a run with %s", (name, cast) => {
  test("shares one prefix among its teammates, and only adds to a history unless it compacts", async () => {
    const { fromLeader, fromMates } = await play(cast());
    // To read what the models read: TEAMLOOM_DUMP=some/folder npx vitest run test/prompts.test.ts
    const folder = process.env.TEAMLOOM_DUMP;
    if (folder) writeFileSync(join(folder, `${name}.json`), JSON.stringify({ fromLeader, fromMates }, null, 2));

    for (const requests of [fromLeader, fromMates]) {
      expect(new Set(requests.filter((request) => !isSummary(request)).map(prefixOf)).size).toBe(1);
      const histories = requests.map(({ prompt }) => prompt.map(bytesOf));
      for (const [index, history] of histories.entries()) {
        const opens = history.length === 2;
        const compacted = index > 0 && isSummary(requests[index - 1]);
        if (opens || compacted) continue;
        const asked = history.slice(
          0,
          requests[index].prompt.findLastIndex(({ role }) => role === "assistant"),
        );
        expect(histories.slice(0, index)).toContainEqual(asked);
      }
    }
  });
});

describe("size", () => {
  const oneTask = { leader: [task("a"), says("Posted."), says("Done.")], mate: [done()] };

  test("a default teammate's system prompt and tools are under 2,500 tokens", async () => {
    const { fromMates } = await play(oneTask);
    expect(tokensOf(fromMates[0])).toBeLessThan(2500);
  });

  test("1,000 roles add at most 1,200 tokens", async () => {
    const roles = Array.from({ length: 1000 }, (_, index) => [
      `.teamloom/agents/specialist-${index}.md`,
      `---\nname: specialist-${index}\ndescription: ${"Knows a great deal. ".repeat(20)}\n---\nYou specialise.`,
    ]);
    const [few, many] = [await play(oneTask), await play({ ...oneTask, files: Object.fromEntries(roles) })];
    expect(many.mate.requests[0].system).toContain("(1005;");
    expect(tokensOf(many.fromMates[0]) - tokensOf(few.fromMates[0])).toBeLessThanOrEqual(1200);
  });

  test("every request fits an 8k window, and a compacted one still has its task", async () => {
    const { fromLeader, fromMates, mate } = await play(RUNS["a compaction in an 8k window"]());
    for (const request of [...fromLeader, ...fromMates]) expect(bytesOf(request).length / 3.5).toBeLessThan(8192);
    expect(mate.requests.at(-1)?.opening).toMatch(/Find the slow request[\s\S]*No slow request so far/);
  });
});

describe("a model can tell from its request alone", () => {
  test("that a finished review may have failed, and that a task is being done again", async () => {
    const { leader, mate } = await play(RUNS["a reopened task"]());
    expect(leader.requests[2].last).toMatch(/reviews="T1">\nFailed[\s\S]*if it found a fault, reopen/);
    const openings = (label: string) =>
      mate.requests.filter((request) => !request.step && taskIn(request) === label).map(heard);
    expect(openings("T1").map((text) => text.includes("held before"))).toEqual([false, true]);
    expect(openings("T2").map((text) => text.includes("reviewed before"))).toEqual([false, true]);
  });

  test("which files the work under review changed, even if its author names none", async () => {
    const { mate } = await play({
      leader: [[task("a"), task("b", { kind: "review", blocked_on: ["T1"] })], says("Posted."), says("Done.")],
      mate: [[write("src/a.js", ""), done()], done()],
    });
    expect(mate.requests[1].opening).toContain("Its changes include: src/a.js");
  });

  test("that an approach is not merged until it is chosen, and how to choose it", async () => {
    const { leader, mate } = await play(RUNS["an explore round"]());
    expect(leader.requests[2].last).toMatch(/T1 Try LRU.*merged="no"[\s\S]*kind "decision"/);
    expect(mate.requests.at(-1)?.opening).toContain("holds the work under review");
  });

  test("the day, what its shell may do, and how tasks share the workspace", async () => {
    const systemOf = async (cast: Partial<Cast>) =>
      (await play({ leader: [says("Hi.")], ...cast })).leader.requests[0].system;
    const usual = await systemOf({});
    expect(usual).toMatch(/Today is \w+ \w+ \d+ \d{4}\. [\s\S]*All work in one folder/);
    expect(usual).toContain(noSandbox ? "may need the user's approval" : "no network unless");
    expect(await systemOf({ settings: { sandbox: { enabled: false } } })).toContain("may need the user's approval");
    expect(await systemOf({ isolation: "worktree" })).toContain("Each task works in a private checkout");
    expect(await systemOf({ permissions: { mode: "plan" } })).toContain("This run is read-only");
  });

  test("which task a plan is for", async () => {
    const { leader } = await play(RUNS["a plan rejected and approved"]());
    expect(heard(leader.requests.at(-1))).toMatch(/<tl:plan from="self-1".*for="T1 Split the module"/);
  });
});
