import type { TeammateMode } from "../definitions/settings.ts";
import type { LiveEvent } from "../runtime/host.ts";
import type { Sessions } from "../sdk/sessions.ts";
import { Panes } from "./panes/panes.ts";
import { Relay } from "./relay.ts";
import { stderr } from "./terminal.ts";

/** What a process that runs a tree does for other views of it: it relays streamed text, and opens teammates' panes. */
export class Onlookers {
  readonly relay: Relay;
  readonly panes: Panes | undefined;

  constructor(sessions: Sessions, tree: string, mode: TeammateMode | undefined, warn: (problem: string) => void) {
    this.relay = new Relay(tree);
    const home = process.env.TMUX ? process.env.TMUX_PANE : undefined;
    // A script that happens to run under tmux wants no panes.
    const wanted = mode === "tmux" || (mode !== "in-process" && stderr.isTerminal);
    if (wanted && home) this.panes = new Panes(sessions, tree, home, warn);
    else if (mode === "tmux") warn("This is not inside tmux, so teammates get no panes.");
  }

  observe(event: LiveEvent): void {
    this.relay.observe(event);
    if (event.type === "run.started" || event.type === "session.created" || event.type === "session.ended")
      this.panes?.update();
  }

  async close(): Promise<void> {
    this.relay.close();
    await this.panes?.close();
  }
}
