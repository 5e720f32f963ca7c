import type { Command } from "commander";
import { type FolderFlags, wholeNumber, withFolderOptions } from "./options.ts";
import { folderOf, withSessions } from "./stored-session.ts";
import { stderr, stdout } from "./terminal.ts";

interface Flags extends FolderFlags {
  all?: boolean;
  limit: number;
}

export function register(program: Command): void {
  withFolderOptions(program.command("sessions").description("list this folder's sessions, newest first"))
    .option("--all", "those of every folder")
    .option("--limit <n>", "how many to list", wholeNumber(1, 100_000), 50)
    .action(list);
}

async function list(flags: Flags): Promise<void> {
  const cwd = flags.all ? undefined : await folderOf(flags);
  const found = await withSessions((sessions) => sessions.list({ cwd, limit: flags.limit + 1 }));
  const shown = found.slice(0, flags.limit);
  if (found.length > shown.length) stderr.line(`These are the newest ${shown.length}. --limit shows more.`);
  if (flags.json) return stdout.json(shown);
  if (!shown.length) return stdout.line(cwd ? `No sessions in ${cwd}. --all lists every folder's.` : "No sessions.");

  const [{ oneLine }, { ago, costOf, headings, shortId, statusOf, table }] = await Promise.all([
    import("../core/clip.ts"),
    import("./format.ts"),
  ]);
  const rows = shown.map((session) => [
    shortId(session.session_id),
    statusOf(session.status),
    ago(session.updated_at),
    costOf(session.usage),
    ...(flags.all ? [session.cwd ?? ""] : []),
    oneLine(session.title, 70),
  ]);
  stdout.write(table([headings("ID", "STATUS", "ACTIVE", "COST", ...(flags.all ? ["FOLDER"] : []), "BRIEF"), ...rows]));
}
