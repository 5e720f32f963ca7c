import type { Command } from "commander";
import { UsageError } from "../core/usage-error.ts";
import { type FolderFlags, sessionCommand } from "./options.ts";
import { findMember, steer, withSessions } from "./stored-session.ts";

export function register(program: Command): void {
  sessionCommand(program, "stop", "stop a teammate and its children, and put its task back on the board")
    .argument("[member]", "the teammate's name or id")
    .option("--all", "stop every teammate, and leave their tasks blocked")
    .action(stop);
}

function stop(
  first: string | undefined,
  second: string | undefined,
  flags: FolderFlags & { all?: boolean },
): Promise<void> {
  const words = [first, second].filter((word) => word !== undefined);
  return withSessions(async (sessions) => {
    const { session, member } = await findMember(sessions, words, flags);
    if (Boolean(member) === Boolean(flags.all)) {
      throw new UsageError("Name one teammate, or give --all. To end the whole run, use `teamloom cancel`.");
    }
    await steer(sessions, session, { type: "stop", member: member ?? "*" }, flags);
  });
}
