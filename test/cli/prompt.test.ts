import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { quoted } from "../../src/cli/format.ts";
import { calls, says } from "../../src/testing.ts";
import { CLI, cliTeam, sleeper, until } from "../cli.fixture.ts";
import { taskIn } from "../team.fixture.ts";

const hasTmux = spawnSync("tmux", ["-V"]).status === 0 || process.env.TEAMLOOM_TEST_ALL === "1";
const task = (title: string) => calls("create_task", { title, description: `Do ${title}.` });
const done = calls("update_task", { status: "done", summary: "Done." });
const touch = (name: string) => calls("bash", { command: `echo x >> ${name}` });

/** Runs the CLI in a terminal of a tmux server of its own. */
function terminal({ dir, home, env }: Awaited<ReturnType<typeof cliTeam>>, args: string[], variables = {}) {
  const prefix = ["-u", "-f", "/dev/null", "-S", join(home, "tmux")];
  const tmux = (...words: string[]) =>
    execFileSync("tmux", [...prefix, ...words], { env: { ...env, ...variables }, encoding: "utf8" });
  const command = [process.execPath, CLI, ...args].map(quoted).join(" ");
  tmux("new-session", "-d", "-x", "100", "-y", "24", "-c", dir, `trap : INT; ${command}; echo "exit $?"; read line`);
  const close = () => void spawnSync("tmux", [...prefix, "kill-server"]);
  onTestFinished(close);
  const screen = (...flags: string[]) =>
    tmux("capture-pane", "-p", "-J", "-S", "-", ...flags)
      .replace(/ +$/gm, "")
      .trimEnd();
  const shows = (pattern: RegExp) => until(() => expect(screen()).toMatch(pattern));
  const press = (...keys: string[]) => tmux("send-keys", ...keys);
  async function answer(question: RegExp, ...keys: string[]) {
    await shows(question);
    // The prompt ignores what comes before anyone could have read it.
    await sleep(450);
    press(...keys, "Enter");
  }
  return { screen, shows, press, answer, close };
}

describe.skipIf(!hasTmux)("at a terminal", () => {
  const ASKING = ["Go", "--permission-mode", "ask"];

  test("the question stays whole below the others' progress, with what was typed so far", async () => {
    let goOn = () => {};
    const typed = new Promise<void>((resolve) => {
      goOn = resolve;
    });
    const team = await cliTeam({
      leader: [[task("ask"), task("work")], says("Waiting."), says("Both are in.")],
      async mate(request) {
        if (request.step) return done;
        if (taskIn(request) === "T1") return touch("a");
        await typed;
        return Array.from({ length: 30 }, (_, index) => calls("glob", { pattern: `${index}.txt` }));
      },
    });
    const { screen, shows, press, answer } = terminal(team, [...team.run, ...ASKING]);
    await shows(/\n>$/);
    press("n not");
    await shows(/\n> n not$/);
    goOn();
    await answer(/T2 +done: Done\.\nself-1 asks to .*echo x >> a.*\n {2}y {2}yes, once\n(.*\n){3}> n not$/, " today");
    await shows(/Both are in\..*exit 0/s);
    expect(screen().match(/^[\d:]{8} self-2 T2 +glob \d+\.txt$/gm)).toHaveLength(30);
    expect(screen()).not.toContain("yes, once");
    expect(screen("-e")).toContain("\x1b[32m");
    expect(team.server.mate.requests.at(-1)?.last).toContain("The user said no: not today");
  });

  test("an answer lasts once, for the run, or for the project", async () => {
    const steps = ["mkdir -p a", "mkdir -p a", "mkdir -p a", "touch b"].map((command) => calls("bash", { command }));
    const team = await cliTeam({
      leader: [...steps, says("Over."), calls("bash", { command: "touch b" }), says("Again.")],
    });
    const { screen, shows, answer } = terminal(team, [...team.run, ...ASKING], { NO_COLOR: "1" });
    await answer(/\n>$/, "y");
    await answer(/said yes.*\n>$/s, "r");
    await answer(/touch b.*\n>$/s, "a");
    await shows(/exit 0/);
    expect(screen().match(/said yes/g)).toHaveLength(3);
    expect(screen("-e")).not.toContain("\x1b");
    expect((await team.json(...team.run, ...ASKING)).output).toBe("Again.");
  });

  test("a plan is shown whole, and the prompt goes when another terminal answers first", async () => {
    const team = await cliTeam({
      leader: ({ step }) =>
        step ? says("Over.") : calls("spawn_teammate", { name: "ada", prompt: "Plan.", require_plan_approval: true }),
      mate: [calls("submit_plan", { plan: "1. Read.\n2. \x1b[2JWrite." }), says("Approved.")],
    });
    const { screen, shows } = terminal(team, [...team.run, "Go", "--plan-approval", "user"]);
    await shows(/│ 1\. Read\.\n {2}│ 2\. \\u001b\[2JWrite\..*approve the plan.*\n>$/s);
    await team.json("approve");
    await shows(/exit 0/);
    expect(screen()).not.toContain("y  approve the plan");
  });

  test("Ctrl-C at the prompt pauses the run, and the request still waits", async () => {
    const team = await cliTeam({ leader: [touch("a")] });
    const { shows, press } = terminal(team, [...team.run, ...ASKING]);
    await shows(/\n>$/);
    press("C-c");
    await shows(/Run paused.*exit 130/s);
    expect(await team.json("approve", "--list")).toHaveLength(1);
  });

  test("closing the terminal at the prompt pauses the run, answers nothing and leaves no process", async () => {
    const { command, count } = sleeper();
    const team = await cliTeam({
      settings: { sandbox: { enabled: false } },
      leader: [[task("ask"), task("sleep")], says("Waiting.")],
      mate: (request) => (taskIn(request) === "T1" ? touch("a") : calls("bash", { command })),
    });
    const { shows, close } = terminal(team, [
      ...team.run,
      "Go",
      "--allow",
      "Bash(sh:*)",
      "--allow",
      "Bash(sleep:*)",
      "--allow",
      "Bash(wait)",
    ]);
    await Promise.all([shows(/\n>$/), until(() => expect(count()).toBe(1))]);
    close();
    await until(async () => expect((await team.cli("events")).stdout).toContain("run paused"));
    await until(() => expect(count()).toBe(0));
    expect(await team.json("approve", "--list")).toHaveLength(1);
  });
});
