import type { Command } from "commander";
import { UsageError } from "../core/usage-error.ts";
import { type FolderFlags, withFolderOptions } from "./options.ts";
import { findMember, steer, withSessions } from "./stored-session.ts";

export function register(program: Command): void {
  withFolderOptions(program.command("send").description("write to the leader, or to another member"))
    .usage("[options] [session] [member] <message>")
    .argument("<words...>")
    .option("--to <member>", "the member's name or id (default: the leader)")
    .action(send);
}

async function send(words: string[], flags: FolderFlags & { to?: string }): Promise<void> {
  if (words.length > 3) throw new UsageError('Put the message in quotes: teamloom send [session] [member] "…"');
  const last = words.at(-1) ?? "";
  const text = last === "-" ? await (await import("./brief.ts")).readText("-") : last;
  await withSessions(async (sessions) => {
    const { session, member } = await findMember(sessions, words.slice(0, -1), flags);
    if (member && flags.to) throw new UsageError(`Name one recipient, not both "${member}" and "${flags.to}".`);
    await steer(sessions, session, { type: "message", to: flags.to ?? member, text }, { ...flags, waits: true });
  });
}
