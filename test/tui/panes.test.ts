import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { setTitle, tmux } from "../../src/cli/panes/tmux.ts";
import { calls, type Script, says } from "../../src/testing.ts";
import { until } from "../cli.fixture.ts";
import { STALL } from "../model-server.fixture.ts";
import { skipTmux, tmuxTeam } from "./tmux.fixture.ts";

const leaderOf =
  (...names: string[]): Script =>
  ({ step }) =>
    step ? says("Noted.") : names.map((name) => calls("spawn_teammate", { name, prompt: "Begin." }));

describe.skipIf(skipTmux)("panes", () => {
  test("are titled, take typing, go when their teammate stops, and leave the rest in the main view", async () => {
    const team = await tmuxTeam({
      leader: leaderOf("ada", "bo's pal", "cy"),
      mate: ({ step, last }) => says(step ? `Heard ${last}` : "Ready."),
    });
    const main = team.open(team.chat, { width: 140, height: 24 });
    await main.sees("Write to the leader");
    const title = main.format("#{pane_title}");
    main.enter("Go");
    await until(() => expect([...main.beside().keys()]).toEqual(["teamloom", "ada", "bo's pal"]));
    await main.sees("completed", /○ cy +idle/);
    expect(main.format("#{pane_active} #{pane-border-status}")).toBe("1 top");

    const ada = team.pane(main.beside().get("ada"));
    await ada.sees("Ready.");
    ada.enter("ping");
    await ada.sees("Heard ping");
    main.press("S-Up");
    await main.sees("── cy", "Ready.");

    ada.enter("/stop");
    await until(() => expect([...main.beside().keys()]).toEqual(["teamloom", "bo's pal", "cy"]));
    main.enter("/quit");
    await main.sees("exit 0");
    expect([...main.beside().keys()]).toEqual([title]);
    expect(main.format("#{pane-border-status}")).toBe("off");
  });

  test("stream a run, go when its process is killed, and come back with resume", async () => {
    const team = await tmuxTeam({
      settings: { teammateMode: "in-process" },
      leader: leaderOf("ada"),
      mate: () => [says("So far"), STALL],
    });
    const main = team.open([...team.run, "--teammate-mode", "tmux", "Go"], { width: 120 });
    const paneBeside = (window: typeof main) =>
      until(() => team.pane(window.beside().get("ada") ?? expect.fail(window.screen())));
    const ada = await paneBeside(main);
    await ada.sees("So far");
    process.kill(Number(/--pane-of (\d+)/.exec(ada.format("#{pane_start_command}"))?.[1]), "SIGKILL");
    await until(() => expect(main.beside().size).toBe(1));

    const resumed = team.open(["resume", "--teammate-mode", "auto"], { width: 120 });
    await (await paneBeside(resumed)).sees("So far");
    await team.cli("cancel");
    await resumed.sees("exit 130");
    expect(resumed.beside().size).toBe(1);
    expect(readdirSync(team.env.TEAMLOOM_HOME).join()).not.toContain(".sock");
  });

  test("are given titles and words as text", async () => {
    const team = await tmuxTeam({ leader: [] });
    const pane = team.open(["--version"]);
    vi.stubEnv("TMUX", pane.format("#{socket_path},#{pid},0"));
    onTestFinished(() => void vi.unstubAllEnvs());
    const title = `-#{pane_id} #(touch ${join(team.dir, "ran")}) #H $HOME;`;
    await setTitle(pane.id, title);
    expect(await tmux("display-message", "-p", "-t", pane.id, "#{pane_title}")).toBe(title);
    expect(existsSync(join(team.dir, "ran"))).toBe(false);
  });
});

test("outside tmux, a run that asks for panes says so and goes on", async () => {
  const team = await tmuxTeam({ leader: [says("Hello.")] });
  const { code, stderr } = await team.cli(...team.run, "--teammate-mode", "tmux", "Go");
  expect([code, stderr]).toEqual([0, expect.stringContaining("not inside tmux")]);
});
