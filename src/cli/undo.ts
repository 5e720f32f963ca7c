import type { Command } from "commander";
import { EXIT } from "./exit.ts";
import { type FolderFlags, sessionCommand } from "./options.ts";
import { withSession } from "./stored-session.ts";
import { stdout, styled } from "./terminal.ts";

export function register(program: Command): void {
  sessionCommand(program, "undo", "revert what a session changed, and keep your later edits").action(undo);
}

async function undo(reference: string | undefined, flags: FolderFlags): Promise<void> {
  const result = await withSession(reference, flags, (sessions, { session_id }) => sessions.undo(session_id));
  const { reverted, conflicts } = result;
  if (conflicts.length) process.exitCode = EXIT.unfinished;
  if (flags.json) return stdout.json(result);
  for (const path of reverted) stdout.line(styled("green", "reverted  "), path);
  for (const path of conflicts) stdout.line(styled("yellow", "conflict  "), path);
  if (conflicts.length) {
    stdout.line("A file in conflict has later edits on the same lines, and is left as it is. See `teamloom diff`.");
  } else if (!reverted.length) stdout.line("There is nothing to undo.");
}
