import { fileURLToPath } from "node:url";
import type { SessionView } from "../../core/views.ts";
import { homesOf } from "../../sdk/homes.ts";
import type { Sessions } from "../../sdk/sessions.ts";
import { hasEnded } from "../tui/watch.ts";
import { nextSplit } from "./split.ts";
import { panesBeside, setTitle, tmux } from "./tmux.ts";

/** Each pane is a process of its own. */
const MAX_PANES = 8;
const MAIN = fileURLToPath(new URL("../main.js", import.meta.url));

/** Keeps a tmux pane beside this process's own for each teammate, as far as they fit. Each runs `teamloom attach`. */
export class Panes {
  readonly #sessions: Sessions;
  readonly #tree: string;
  readonly #home: string;
  readonly #warn: (problem: string) => void;
  /** By teammate. A pane that the user has closed stays here, so that it is not opened again. */
  readonly #panes = new Map<string, string>();
  #restoreWindow: (() => Promise<unknown>) | undefined;
  #work: Promise<void> = Promise.resolve();
  #due = false;
  #over = false;

  constructor(sessions: Sessions, tree: string, home: string, warn: (problem: string) => void) {
    this.#sessions = sessions;
    this.#tree = tree;
    this.#home = home;
    this.#warn = warn;
  }

  /** Brings the panes into line with the team, in the background. Trouble with tmux never reaches the run. */
  update(): void {
    if (this.#due || this.#over) return;
    this.#due = true;
    this.#work = this.#work
      .then(() => this.#arrange())
      .catch((error: Error & { stderr?: string }) => {
        this.#over = true;
        this.#warn(`No more panes will open: ${error.stderr?.trim() || error.message}`);
      });
  }

  async close(): Promise<void> {
    this.#over = true;
    await this.#work;
    await Promise.allSettled([...this.#panes.keys()].map((teammate) => this.#remove(teammate)));
    await this.#restoreWindow?.().catch(() => {});
  }

  async #arrange(): Promise<void> {
    this.#due = false;
    const { session } = await this.#sessions.views(this.#tree, "session");
    const teammates = session.filter((one) => (one.kind === "named" || one.kind === "copy") && !hasEnded(one));
    for (const id of this.#panes.keys())
      if (!teammates.some(({ session_id }) => session_id === id)) await this.#remove(id);
    for (const teammate of teammates.filter(({ session_id }) => !this.#panes.has(session_id))) {
      const panes = await panesBeside(this.#home);
      const main = panes.find(({ id }) => id === this.#home);
      const ours = panes.filter(({ id }) => [...this.#panes.values()].includes(id));
      const split = main && ours.length < MAX_PANES && nextSplit(main, ours);
      if (!split || this.#over) return;
      await this.#add(teammate, split);
    }
  }

  async #add({ session_id, name }: SessionView, split: string[]): Promise<void> {
    this.#restoreWindow ??= await showTitles(this.#home);
    // A pane starts with the tmux server's environment. It calls no model, so it is given no key.
    const env = ["-e", `TEAMLOOM_HOME=${homesOf().stateHome}`, "-e", `NO_COLOR=${process.env.NO_COLOR ?? ""}`];
    // Given as several words, a command is run with no shell.
    const command = [process.execPath, MAIN, "attach", this.#tree, session_id, "--pane-of", `${process.pid}`];
    const pane = await tmux("split-window", "-d", "-P", "-F", "#{pane_id}", ...split, ...env, ...command);
    this.#panes.set(session_id, pane);
    await setTitle(pane, name);
  }

  async #remove(teammate: string): Promise<void> {
    const pane = this.#panes.get(teammate) as string;
    this.#panes.delete(teammate);
    // It may have closed by itself already.
    await tmux("kill-pane", "-t", pane).catch(() => {});
  }
}

/** Has a window show its panes' titles, and gives the function that puts it back as it was. */
async function showTitles(home: string): Promise<() => Promise<unknown>> {
  const option = ["-w", "-t", home, "pane-border-status"];
  const [own, title] = await Promise.all([
    tmux("show-options", "-v", ...option),
    tmux("display-message", "-p", "-t", home, "#{pane_title}"),
  ]);
  await Promise.all([tmux("set-option", ...option, "top"), setTitle(home, "teamloom")]);
  return () =>
    Promise.all([
      own ? tmux("set-option", ...option, own) : tmux("set-option", "-u", ...option),
      setTitle(home, title),
    ]);
}
