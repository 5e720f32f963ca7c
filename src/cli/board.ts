import type { Command } from "commander";
import { UsageError } from "../core/usage-error.ts";
import { type FolderFlags, sessionCommand } from "./options.ts";
import { withSession } from "./stored-session.ts";
import { stdout } from "./terminal.ts";

export function register(program: Command): void {
  sessionCommand(program, "board", "show a team's tasks, members and posts").action(board);
}

function board(reference: string | undefined, flags: FolderFlags): Promise<void> {
  return withSession(reference, flags, async (sessions, { session_id: id }) => {
    const [run, report] = await Promise.all([sessions.read(id), sessions.board(id)]);
    if (run.config.team.mode === "off") {
      throw new UsageError(`Session ${id} has no board: its team mode is off. Run with --team auto or --team on.`);
    }
    if (flags.json) return stdout.json(report);
    const { boardText } = await import("./board-text.ts");
    stdout.write(boardText(run, report, (await sessions.views(id, "session")).session));
  });
}
