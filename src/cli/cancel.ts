import type { Command } from "commander";
import { type FolderFlags, sessionCommand } from "./options.ts";
import { steer, withSession } from "./stored-session.ts";

export function register(program: Command): void {
  sessionCommand(program, "cancel", "end a run and stop everyone in it").action(cancel);
}

function cancel(reference: string | undefined, flags: FolderFlags): Promise<void> {
  return withSession(reference, flags, (sessions, session) => steer(sessions, session, { type: "cancel" }, flags));
}
