import type { Command } from "commander";
import { type RunFlags, sessionArgument, withRunOptions } from "./options.ts";
import { findSession, isSessionId, withSessions } from "./stored-session.ts";

export function register(program: Command): void {
  const command = program
    .command("resume")
    .description("go on with a session, with all that it remembers unless a flag says otherwise")
    .addArgument(sessionArgument())
    .argument("[message]", "a follow-up for the leader; - reads it from standard input")
    .option("-f, --file <path>", "read the message, or the rest of it, from a file; - is standard input");
  withRunOptions(command).action(resume);
}

async function resume(
  first: string | undefined,
  second: string | undefined,
  flags: RunFlags & { file?: string },
): Promise<void> {
  const [{ readBrief }, { conduct }] = await Promise.all([import("./brief.ts"), import("./conduct.ts")]);
  await withSessions(async (sessions) => {
    const named = first !== undefined && (second !== undefined || (await isSessionId(sessions, first)));
    const { session_id: sessionId, status } = await findSession(sessions, named ? first : undefined, flags);
    const message = await readBrief(named ? second : first, flags.file);
    const unattended = status === "awaiting_human" ? "wait" : "deny";
    await conduct(flags, { dir: flags.cwd, sessionId, message, unattended });
  });
}
