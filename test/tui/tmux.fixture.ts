import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { CLI, cliTeam, until } from "../cli.fixture.ts";

export const skipTmux = spawnSync("tmux", ["-V"]).status !== 0 && process.env.TEAMLOOM_TEST_ALL !== "1";

const price = { price: { input: 3, output: 15 } };

/** A scripted team with prices, and a tmux server of its own to run the CLI in. `chat` is the flags for its models. */
export async function tmuxTeam(cast: Parameters<typeof cliTeam>[0]) {
  const models = { "openai-compatible/leader": price, "openai-compatible/mate": price };
  const team = await cliTeam({ ...cast, settings: { models, ...cast.settings } });
  const server = ["-u", "-f", "/dev/null", "-S", join(team.home, "tmux")];
  const env = { ...team.env, LANG: "C.UTF-8" };
  const tmux = (args: string[], input?: string) =>
    execFileSync("tmux", [...server, ...args], { env, input, cwd: team.dir, encoding: "utf8" }).trimEnd();
  onTestFinished(() => void spawnSync("tmux", [...server, "kill-server"], { env }));

  function pane(id: string) {
    const screen = (...flags: string[]) => tmux(["capture-pane", "-p", "-t", id, ...flags]);
    const press = (...keys: string[]) => tmux(["send-keys", "-t", id, ...keys]);
    return {
      id,
      screen,
      press,
      type: (text: string) => press("-l", text),
      enter: (text: string) => (press("-l", text), press("Enter")),
      paste: (text: string) => (tmux(["load-buffer", "-"], text), tmux(["paste-buffer", "-p", "-t", id])),
      resize: (width: number, height: number) => tmux(["resize-window", "-t", id, "-x", `${width}`, "-y", `${height}`]),
      format: (format: string) => tmux(["display-message", "-p", "-t", id, format]),
      /** Waits until the screen shows all of `texts`, and gives it. */
      sees: (...texts: (string | RegExp)[]) =>
        until(() => {
          const shown = screen();
          for (const text of texts) expect(shown).toMatch(text);
          return shown;
        }),
      /** The panes in its window, by title. */
      beside() {
        const lines = tmux(["list-panes", "-t", id, "-F", "#{pane_id} #{pane_title}"]).split("\n");
        return new Map(lines.map((line) => [line.slice(line.indexOf(" ") + 1), line.split(" ")[0]]));
      },
    };
  }

  /** Starts the CLI in a window of its own, which says how it exited. */
  function open(args: string[], { width = 80, height = 24, variables = [] as string[] } = {}) {
    const shell = ["sh", "-c", 'env "$@"; echo "exit $?"; cat', "sh", ...variables, process.execPath, CLI, ...args];
    return pane(tmux(["new-session", "-d", "-P", "-F", "#{pane_id}", "-x", `${width}`, "-y", `${height}`, ...shell]));
  }

  return { ...team, chat: team.run.slice(1), tmux, pane, open };
}
