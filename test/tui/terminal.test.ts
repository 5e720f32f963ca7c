import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { READING_MS } from "../../src/cli/approval-prompt.ts";
import { Agent } from "../../src/index.ts";
import { calls, says, scripted } from "../../src/testing.ts";
import { until } from "../cli.fixture.ts";
import { STALL } from "../model-server.fixture.ts";
import { latch } from "../team.fixture.ts";
import { skipTmux, tmuxTeam } from "./tmux.fixture.ts";

const settings = { teammateMode: "in-process" };
const spawns = (name: string, more = {}) => calls("spawn_teammate", { name, prompt: `You are up, ${name}.`, ...more });

describe.skipIf(skipTmux)("the terminal UI", () => {
  test("holds a conversation: typing, paste, history, diffs, streaming, Esc, resizing and leaving", async () => {
    const edit = { file_path: "a.ts", old_string: "keep\nconst a = 1;", new_string: "keep\nconst a = 2;" };
    const team = await tmuxTeam({
      files: { "a.ts": "keep\nconst a = 1;\n" },
      leader: [
        [calls("read", { file_path: "a.ts" }), calls("edit", edit)],
        says("## Done\n- changed `a` to **two**"),
        [says("Half a thought"), STALL],
        says(`${"宽".repeat(50)} end`),
        [says("Still going"), STALL],
        says("Resumed."),
      ],
    });
    const tui = team.open(team.chat);
    await tui.sees("openai-compatible/leader", "$20 and", "Write to the leader");

    tui.type("one");
    tui.press("M-Enter");
    tui.enter("two\\");
    tui.paste("three\n\t/quit 😀😀");
    tui.press("BSpace");
    await tui.sees("❯ one\n  two\n  three\n      /quit 😀\n");
    expect(tui.format("#{cursor_x}")).toBe("14");
    expect(team.server.leader.requests).toEqual([]);
    tui.press("Enter");
    await tui.sees("completed", /\$0\.\d+ of \$20/, "● read a.ts", "● edit a.ts", "- const a = 1;\n    + const a = 2;");
    await tui.sees("  Done\n  • changed a to two");
    expect(team.server.leader.requests[0].opening).toBe("one\ntwo\nthree\n\t/quit 😀");

    tui.enter("think");
    await tui.sees("Half a thought", "leader working");
    tui.press("Escape");
    await tui.sees("Interrupted.", "leader needs you");
    tui.enter("go on");
    await tui.sees(`  ${"宽".repeat(39)}\n  ${"宽".repeat(11)} end`, "completed");
    tui.resize(40, 16);
    await tui.sees(`  ${"宽".repeat(19)}\n  ${"宽".repeat(12)} end`, /^─{40}$/m);
    tui.resize(80, 24);

    tui.enter("/nope");
    await tui.sees("There is no /nope");
    tui.press("C-c");
    tui.enter("/help");
    await tui.sees("/cleanup", "Shift+Down");
    tui.press("Up", "Up", "Up", "Up", "Down");
    await tui.sees(/─\n❯ go on\n/);
    tui.press("Enter");
    await tui.sees("Still going");
    tui.press("C-c");
    await tui.sees("again to pause the run");
    tui.press("C-c");
    await tui.sees("is paused", /Resume with: teamloom resume \w{8}/, "exit 0");
    expect(tui.format("#{alternate_on} #{cursor_flag} #{wrap_flag}")).toBe("0 1 1");

    const again = team.open(["attach"]);
    await again.sees("The run is paused");
    again.enter("carry on");
    await again.sees("Resumed.", "completed");
    team.server.leader.expectExhausted();
  });

  test("puts approvals and plans before the user while another member is in view", async () => {
    const plan = Array.from({ length: 12 }, (_, step) => `${step + 1}. Step ${step + 1}`).join("\n");
    const mayPlan = latch();
    const team = await tmuxTeam({
      settings,
      leader: ({ step }) =>
        step
          ? says("Over to you.")
          : [
              spawns("ada", { require_plan_approval: true }),
              calls("create_task", { title: "Survey", description: "Look around." }),
            ],
      async mate({ opening, step, last }) {
        if (!opening.includes("You are ada")) {
          if (step) return calls("update_task", { status: "done", summary: `Heard: ${last}` });
          return calls("send_message", { to: "ada", message: "Ready?" });
        }
        await mayPlan.opened;
        if (last.includes("Shorter")) return calls("submit_plan", { plan: "Just write it." });
        if (!step) return calls("submit_plan", { plan });
        return /approved/i.test(last)
          ? calls("write", { file_path: "out.txt", content: "new line\n" })
          : says("Finished.");
      },
    });
    const tui = team.open([...team.chat, "--permission-mode", "ask", "--plan-approval", "user"]);
    await tui.sees("Write to the leader");
    tui.enter("Go");
    await tui.sees(/● ada +working .*\$0\.00/, /○ self-1 +idle .*\$0\.0\d+/, "1/1 tasks");
    expect(tui.beside().size).toBe(1);
    tui.press("C-t");
    await tui.sees(/T1 +done +Survey +self-1/, "Heard: ");
    tui.press("S-Up");
    expect(await tui.sees("── self-1", "● update_task done")).not.toMatch(/tl:|\{"/);
    tui.press("PPage");
    await tui.sees("◆ Task T1");

    tui.type("y");
    await tui.sees("❯ y\n");
    mayPlan.open();
    await tui.sees("── self-1", "ada needs you", "1. Step 1\n", "page 1 of 2");
    tui.press("Enter");
    await tui.sees("came as you typed");
    tui.press("C-u", "Tab");
    await tui.sees("12. Step 12");
    for (const [answer, next] of [
      ["n Shorter", "Just write it."],
      ["y", "+ new line"],
      ["y", "completed"],
    ]) {
      await sleep(READING_MS);
      tui.enter(answer);
      await tui.sees("── self-1", next);
    }
    expect(team.read("out.txt")).toBe("new line\n");

    tui.press("S-Up");
    await tui.sees("── ada");
    tui.enter("One more thing");
    await until(() => expect(team.server.mate.requests.at(-1)?.last).toBe("One more thing"));
    await tui.sees("❯ One more thing\n\n  Finished.", "completed");
    tui.enter("/cleanup");
    await tui.sees("cleaned up", /■ ada +stopped/);
  });

  test("attaches to a run of 25 teammates, streams it, steers it and leaves it unharmed", async () => {
    const names = Array.from({ length: 25 }, (_, index) => `mate-${index + 1}`);
    const team = await tmuxTeam({
      leader: ({ step }) => (step ? says("Waiting.") : names.map((name) => spawns(name))),
      mate: ({ opening }) => [says(`Draft of ${/up, (.*)\./.exec(opening)?.[1]}.`), STALL],
    });
    const run = team.start([...team.run, "--size", "25", "Go"]);
    await until(() => expect(team.server.mate.requests).toHaveLength(25));
    const sockets = () => readdirSync(team.env.TEAMLOOM_HOME).filter((name) => name.endsWith(".sock"));
    expect(statSync(join(team.env.TEAMLOOM_HOME, sockets()[0])).mode & 0o777).toBe(0o600);

    const tui = team.open(["attach"]);
    await tui.sees("● mate-20", "and 5 more: 5 working");
    tui.press("S-Down", "S-Down");
    await tui.sees("›● mate-2 ", "◆ Message from leader", "Draft of mate-2.");
    tui.press("S-Up", "S-Up", "S-Up");
    await tui.sees("›● mate-25", "Draft of mate-25.");
    tui.enter("Hurry");
    await tui.sees("❯ Hurry\n  not read yet");
    tui.enter("/stop");
    await tui.sees("■ mate-25");
    tui.resize(160, 45);
    await tui.sees(...names.slice(0, -1).map((name) => new RegExp(`● ${name} +working`)));
    tui.enter("/quit");
    await tui.sees("is running", "exit 0");

    const other = team.open(["attach", "mate-7"]);
    await other.sees("Draft of mate-7.");
    other.enter("/cancel");
    expect((await run.ended).code).toBe(130);
    await other.sees("The run is cancelled");
    expect(sockets()).toEqual([]);
  });

  test("says when a request's edit is made in every place", async () => {
    const edit = { file_path: "a.txt", old_string: "one", new_string: "two", replace_all: true };
    const team = await tmuxTeam({
      files: { "a.txt": "one\none\n" },
      settings: { permissions: { ask: ["Edit"] } },
      leader: [calls("read", { file_path: "a.txt" }), calls("edit", edit)],
    });
    const tui = team.open(team.chat);
    await tui.sees("Write to the leader");
    tui.enter("Go");
    await tui.sees(/needs you ━.*- one.*\+ two\s+wherever the old text occurs/s);
  });

  test("offers no resume for a stopped session that needs its program", async () => {
    const team = await tmuxTeam({ leader: [] });
    const session = new Agent({ model: scripted([]) }).session(team.dir, { env: team.env });
    await session.send("Fail.").finally(() => session.close());
    const tui = team.open(["attach"], { width: 160 });
    expect(await tui.sees("The run is failed", "Only the program", "❯ Read only")).not.toContain("/resume");
    tui.enter("More");
    await tui.sees("Nothing was sent.", "❯ More");
    tui.press("C-c");
    tui.enter("/quit");
    expect(await tui.sees("exit 0")).not.toContain("Resume with");
  });

  test("shows control sequences as text, and no colour under NO_COLOR", async () => {
    const codes = "\x1b]2;retitled\x07\x1b[31m\x1b[2J\x9b1m\r";
    const team = await tmuxTeam({
      files: { "codes.txt": `tool${codes}x` },
      leader: [calls("read", { file_path: "codes.txt" }), [says(`model${codes}x`), STALL]],
    });
    const tui = team.open(team.chat, { variables: ["NO_COLOR=1", "CI=true"] });
    await tui.sees("Write to the leader");
    tui.paste(`user${codes}x\x1b[`);
    tui.press("Enter", "C-o");
    const spelt = String.raw`\u001b]2;retitled\u0007\u001b[31m\u001b[2J\u009b1m`;
    await tui.sees(`user${spelt}`, `tool${spelt}`, `model${spelt}`);
    expect(tui.format("#{pane_title}")).not.toContain("retitled");
    expect(tui.screen("-e")).not.toContain("\x1b");

    const coloured = team.open(["attach"]);
    await coloured.sees(`model${spelt}`);
    expect(coloured.screen("-e")).toContain("\x1b[36m");
  });

  test("takes a long paste, pauses its run when the terminal is closed, and names the flag that a spent budget needs", async () => {
    const team = await tmuxTeam({ leader: [[says("Thinking"), STALL], calls("glob", { pattern: "*" })] });
    const tui = team.open([...team.chat, "--max-calls", "1"]);
    await tui.sees("Write to the leader");
    tui.paste("a line of a long log\n".repeat(10_000));
    tui.press("Enter");
    await tui.sees("Thinking", "… 9,988 more lines");
    expect(team.server.leader.requests[0].opening).toHaveLength(210_000);
    const watcher = team.open(["attach"]);
    await watcher.sees("Thinking");
    team.tmux(["kill-pane", "-t", tui.id]);
    expect(await watcher.sees("The run is paused: the terminal was closed")).not.toContain("Thinking");
    watcher.enter("/resume");
    await watcher.sees("● glob *", /--max-calls\s+2/);
  });
});

test("without a terminal, it says what to use", async () => {
  const team = await tmuxTeam({ leader: [] });
  expect(await team.cli(...team.chat)).toMatchObject({ code: 2, stderr: expect.stringContaining("teamloom run") });
  expect((await team.cli("rnu")).stderr).toContain("Did you mean run?");
});
