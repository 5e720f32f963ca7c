import type { Command } from "commander";
import { type FolderFlags, sessionCommand } from "./options.ts";
import { steer, withSession } from "./stored-session.ts";

export function register(program: Command): void {
  sessionCommand(program, "cleanup", "dismiss a team that is idle; its history stays").action(cleanup);
}

function cleanup(reference: string | undefined, flags: FolderFlags): Promise<void> {
  return withSession(reference, flags, (sessions, session) => steer(sessions, session, { type: "cleanup" }, flags));
}
