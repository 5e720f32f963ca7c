import type { Command } from "commander";
import { UsageError } from "../core/usage-error.ts";
import type { SessionSummary, Sessions } from "../sdk/sessions.ts";
import { EXIT } from "./exit.ts";
import { duration, type FolderFlags, withFolderOptions } from "./options.ts";
import { folderOf, withSessions } from "./stored-session.ts";
import { stderr, stdout } from "./terminal.ts";

interface Flags extends FolderFlags {
  olderThan?: number;
  all?: boolean;
  dryRun?: boolean;
}

export function register(program: Command): void {
  withFolderOptions(
    program.command("delete").description("delete sessions with their snapshots; no project file changes"),
  )
    .argument("[sessions...]", "their ids, or the start of each")
    .option("--older-than <age>", "this folder's sessions that have been idle for that long, as in 30d", duration)
    .option("--all", "with --older-than: those of every folder")
    .option("--dry-run", "only say which would be deleted")
    .action(remove);
}

function remove(references: string[], flags: Flags): Promise<void> {
  const { olderThan, dryRun, json } = flags;
  if (references.length ? olderThan !== undefined || flags.all : olderThan === undefined) {
    throw new UsageError("Give either the sessions' ids, or --older-than with an age such as 30d.");
  }
  return withSessions(async (sessions) => {
    const chosen =
      olderThan === undefined
        ? await Promise.all(references.map((reference) => sessions.find(reference)))
        : await idleSince(sessions, Date.now() - olderThan, flags.all ? undefined : await folderOf(flags));
    const deleted: string[] = [];
    const kept: { session_id: string; reason: string }[] = [];
    for (const [id, { title }] of new Map(chosen.map((session) => [session.session_id, session]))) {
      try {
        if (!dryRun) await sessions.delete(id);
        deleted.push(id);
        if (!json) stdout.line(`${dryRun ? "Would delete" : "Deleted"} ${id}: ${title}`);
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        kept.push({ session_id: id, reason: error.message });
        stderr.line(error.message);
        process.exitCode = EXIT.unfinished;
      }
    }
    if (json) stdout.json({ deleted, kept });
    else if (!chosen.length) stdout.line("No session is that old.");
  });
}

async function idleSince(sessions: Sessions, time: number, cwd: string | undefined): Promise<SessionSummary[]> {
  const idle: SessionSummary[] = [];
  for (let page = await sessions.list({ cwd }); page.length; ) {
    idle.push(...page.filter(({ live, updated_at }) => !live && Date.parse(updated_at) < time));
    page = await sessions.list({ cwd, before: page.at(-1)?.position });
  }
  return idle;
}
