import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { calls, type ScriptRequest, type Step, says } from "../../src/testing.ts";
import { done, heard, nameIn, spawn, task, taskIn } from "../team.fixture.ts";

const send = (to: string, message: string) => calls("send_message", { to, message });
const count = (text: string, part: string) => text.split(part).length - 1;
const made = ({ messages }: ScriptRequest, name: string) =>
  messages.some((message) => message.role === "assistant" && message.parts.some((part) => part.name === name));

/** The next step towards a file having this content, or nothing once it has. It copes with a crash as a model would. */
function writing(request: ScriptRequest, file_path: string, content: string): Step | undefined {
  const steps = request.messages.flatMap((message, index) => {
    const call =
      message.role === "assistant" ? message.parts.find((part) => part.input?.file_path === file_path) : undefined;
    return call ? [{ call, failed: !request.messages[index + 1].results[0].text.startsWith("Wrote") }] : [];
  });
  const last = steps.at(-1);
  if (last?.call.name === "read") return calls("write", { file_path, content });
  return last && !last.failed && last.call.input.content === content ? undefined : calls("read", { file_path });
}

const HYPOTHESES = ["timeout", "socket", "parser", "signal", "memory"];
const LENSES = ["security", "performance", "coverage"];
const SIX = [1, 2, 3, 4, 5, 6];

/**
 * Whole teams, each played from nothing but its requests, and what must be true when they are through. `middle`
 * marks the event to kill them at, and `events` is about how many they store.
 */
export const STORIES = {
  "five teammates debate hypotheses to a findings file": {
    middle: '"type":"mail.sent","from"',
    events: 90,
    leader: ({ step }) => (step ? says("See findings.md.") : HYPOTHESES.map((name) => spawn(name))),
    mate(request) {
      const [name, input] = [nameIn(request), heard(request)];
      if (!request.step) return send("*", `I blame the ${name}.`);
      if (count(input, "I blame the") < 4) return says("Listening.");
      if (name !== "socket")
        return input.includes("Sent to socket.") ? says("Conceded.") : send("socket", `${name} concedes.`);
      const conceded = input.match(/\w+(?= concedes)/g) ?? [];
      if (conceded.length < 4) return says("Listening.");
      return writing(request, "findings.md", `socket; ruled out: ${conceded.sort()}`) ?? says("Wrote the findings.");
    },
    verify({ read, result, server }) {
      expect(read("findings.md")).toBe("socket; ruled out: memory,parser,signal,timeout");
      expect(result.deliverables).toMatchObject([{ path: "findings.md", author: "socket" }]);
      for (const name of HYPOTHESES) {
        expect(count(heard(server.mate.requests.findLast((request) => nameIn(request) === name)), "I blame the")).toBe(
          4,
        );
      }
    },
  },

  "three reviewers look through a lens each": {
    middle: '"type":"tool.finished"',
    events: 25,
    files: { "change.js": "eval(input); // security performance coverage\n" },
    leader(request) {
      if (!request.step) return LENSES.map((name) => spawn(name, { agent: "review" }));
      return says((heard(request).match(/\w+ finding: \w+/g) ?? []).sort().join("; ") || "Waiting.");
    },
    mate: (request) =>
      request.step
        ? says(`${nameIn(request)} finding: ${/eval/.exec(heard(request))}`)
        : calls("read", { file_path: "change.js" }),
    verify({ result }) {
      expect(result.output).toBe("coverage finding: eval; performance finding: eval; security finding: eval");
    },
  },

  "frontend, backend and tests build a feature, with a plan rejected and then approved": {
    middle: '"type":"plan.submitted"',
    events: 80,
    flags: ["--allow", "Bash(node test.cjs)"],
    leader({ step, last }) {
      if (last.includes("<tl:plan"))
        return calls("review_plan", {
          name: "backend",
          approve: last.includes("validate"),
          feedback: "Check the input.",
        });
      if (step) return says("The feature is in.");
      return [
        ...["frontend", "backend", "tests"].map((name) => spawn(name)),
        task("api", { assignee: "backend", artifacts: ["api.cjs"], require_plan_approval: true }),
        task("page", { assignee: "frontend", artifacts: ["page.cjs"] }),
        task("test", { assignee: "tests", artifacts: ["test.cjs"], blocked_on: ["T1", "T2"], check: "node test.cjs" }),
      ];
    },
    mate(request) {
      const [label, input] = [taskIn(request), heard(request)];
      if (!label || input.includes(`${label} is done.`)) return says("Ready.");
      if (label === "T1" && !input.includes("Approved.")) {
        return calls("submit_plan", { plan: made(request, "submit_plan") ? "Double it, and validate." : "Double it." });
      }
      const [file, content] = {
        T1: ["api.cjs", "exports.double = (n) => 2 * Number(n);"],
        T2: ["page.cjs", "exports.page = (n) => `<p>${require('./api.cjs').double(n)}</p>`;"],
        T3: ["test.cjs", "require('assert').equal(require('./page.cjs').page('21'), '<p>42</p>');"],
      }[label];
      return writing(request, file, content) ?? done();
    },
    verify({ dir, events }) {
      execFileSync(process.execPath, ["test.cjs"], { cwd: dir });
      const reviews = events.filter(({ type }) => type === "plan.reviewed");
      expect(reviews.map(({ approved }) => approved)).toEqual([false, true]);
      expect(events.find(({ file }) => file?.deliverable === "api.cjs").seq).toBeGreaterThan(reviews[1].seq);
    },
  },

  "six worktrees with one conflict, in a repository with uncommitted work": {
    middle: '"type":"task.merged"',
    events: 95,
    flags: ["--isolation", "worktree"],
    files: { "shared.txt": "base\n", "draft.txt": "committed\n" },
    setUp({ dir, env, write }) {
      const git = (...args: string[]) =>
        execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.test", ...args], {
          cwd: dir,
          env,
          encoding: "utf8",
        });
      git("init", "-q", "-b", "feature");
      git("add", ".");
      git("commit", "-qm", "Start");
      write("draft.txt", "stashed\n");
      git("stash", "-q");
      write("draft.txt", "uncommitted\n");
      write("staged.txt", "staged\n");
      git("add", "staged.txt");
      const repository = () =>
        git("for-each-ref") + git("ls-files", "--stage") + git("stash", "list") + git("worktree", "list");
      return { repository, before: repository() };
    },
    leader: ({ step }) => (step ? says("Merged.") : SIX.map((n) => task(`part ${n}`))),
    // The first two start from the same line, and wait for each other so that neither is merged before both have begun.
    begun: new Set(),
    async mate(request) {
      const [label, input] = [taskIn(request), heard(request)];
      if (!request.step) return calls("read", { file_path: "draft.txt" });
      if (label > "T2") return writing(request, `${label}.txt`, /uncommitted/.exec(input)?.[0] ?? "stale") ?? done();
      this.begun.add(label);
      await expect.poll(() => this.begun.size, { timeout: 30_000 }).toBe(2);
      return writing(request, "shared.txt", input.includes("conflicts with") ? "T1 and T2\n" : `${label}\n`) ?? done();
    },
    verify({ dir, read, events, prepared }) {
      expect(["shared.txt", "T3.txt", "T6.txt", "draft.txt"].map(read)).toEqual([
        "T1 and T2\n",
        "uncommitted",
        "uncommitted",
        "uncommitted\n",
      ]);
      expect(new Set(events.flatMap(({ checkout }) => checkout ?? [])).size).toBe(6);
      expect(events.filter(({ type }) => type === "task.returned")).toHaveLength(1);
      expect(prepared.repository()).toBe(prepared.before);
      expect(existsSync(join(dir, ".teamloom"))).toBe(false);
    },
  },
};
