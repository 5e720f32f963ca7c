import { bold, type Line, wrap } from "./lines.ts";

const KEYS = {
  Enter: "send to the member in view",
  "Alt+Enter": "new line; so do Ctrl+J, and \\ before Enter",
  "Up, Down": "earlier messages",
  "Shift+Down": "next member; Shift+Up for the one before",
  Esc: "interrupt the member in view",
  "Ctrl+T": "show or hide the board",
  "PgUp, PgDn": "scroll; End goes back to the latest",
  "Ctrl+O": "unfold or fold long outputs and diffs",
  "Ctrl+C": "clear the input; twice to leave",
};

const COMMANDS = {
  "/stop [name]": "stop the teammate in view, a named one, or * for all",
  "/cancel": "end the run and stop everyone",
  "/resume": "go on with a run that has stopped short",
  "/cleanup": "dismiss a team that is idle",
  "/quit": "leave; a run that this terminal runs is paused",
  "/help": "show or hide this",
};

export function helpLines(width: number): Line[] {
  const rows = (entries: Record<string, string>): Line[] =>
    Object.entries(entries).flatMap(([term, meaning]) => wrap([meaning], width, bold(` ${term.padEnd(14)}`)));
  return [...rows(KEYS), [], ...rows(COMMANDS)];
}

/** The commands that begin as `text` does. */
export function commandsLike(text: string): string[] {
  return Object.keys(COMMANDS).filter((usage) => usage.startsWith(text));
}
