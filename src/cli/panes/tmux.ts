import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { safe } from "../terminal.ts";

const TIMEOUT_MS = 5000;

export interface Pane {
  id: string;
  width: number;
  height: number;
}

/** Runs one command on the server that `$TMUX` names. Even with no shell, tmux ends a command at a word's final `;`. */
export async function tmux(...words: string[]): Promise<string> {
  const literal = words.map((word) => word.replace(/;$/, "\\;"));
  const { stdout } = await promisify(execFile)("tmux", ["-u", ...literal], { timeout: TIMEOUT_MS });
  return stdout.replace(/\n$/, "");
}

/** The panes in the same window as `pane`. */
export async function panesBeside(pane: string): Promise<Pane[]> {
  const listing = await tmux("list-panes", "-t", pane, "-F", "#{pane_id} #{pane_width} #{pane_height}");
  return listing.split("\n").map((line) => {
    const [id = "", width, height] = line.split(" ");
    return { id, width: Number(width), height: Number(height) };
  });
}

/** tmux reads a title as a format, in which `#(…)` runs a command. */
export async function setTitle(pane: string, title: string): Promise<void> {
  await tmux("select-pane", "-t", pane, "-T", safe(title).replace(/\s/g, " ").replaceAll("#", "##"));
}
