import type { Command } from "../core/commands.ts";
import { UsageError } from "../core/usage-error.ts";
import type { SessionSummary, Sessions } from "../sdk/sessions.ts";
import type { FolderFlags } from "./options.ts";
import { stderr, stdout } from "./terminal.ts";

/** Opens the store for the length of `work`. */
export async function withSessions<Result>(work: (sessions: Sessions) => Promise<Result>): Promise<Result> {
  const { Sessions } = await import("../sdk/sessions.ts");
  const sessions = await Sessions.open();
  return work(sessions).finally(() => sessions.close());
}

/** Works on the session that `reference` names, or on the latest one in the folder. */
export function withSession<Result>(
  reference: string | undefined,
  flags: FolderFlags,
  work: (sessions: Sessions, session: SessionSummary) => Promise<Result>,
): Promise<Result> {
  return withSessions(async (sessions) => work(sessions, await findSession(sessions, reference, flags)));
}

export async function findSession(
  sessions: Sessions,
  reference: string | undefined,
  flags: FolderFlags,
): Promise<SessionSummary> {
  if (reference !== undefined) return sessions.find(reference);
  const cwd = await folderOf(flags);
  const [latest] = await sessions.list({ cwd, limit: 1 });
  if (latest) return latest;
  throw new UsageError(`There is no session in ${cwd}. \`teamloom sessions --all\` lists those of other folders.`);
}

/** The real path of the folder that a command is about. */
export async function folderOf({ cwd = "." }: FolderFlags): Promise<string> {
  return (await import("../sdk/homes.ts")).realFolder(cwd);
}

/**
 * Whether a word that could also be a name or a message is meant as a session's id. A mistyped id counts as one, and
 * so fails, since sending it to a model would cost money.
 */
export async function isSessionId(sessions: Sessions, word: string): Promise<boolean> {
  if (/^(?=.*\d)[\da-f-]{4,}$|^\w{8}-\w{4}-/i.test(word)) return true;
  if (!/^[\da-f]+$/i.test(word) || !(await sessions.find(word).catch(() => false))) return false;
  if (word.length >= 4) return true;
  throw new UsageError(`"${word}" may be the start of a session's id. Give more of the id, or put the id before it.`);
}

/** The session and the member that `[session] [member]` name. A teammate's own id names both. */
export async function findMember(
  sessions: Sessions,
  [first, second]: string[],
  flags: FolderFlags,
): Promise<{ session: SessionSummary; member?: string }> {
  if (first === undefined || (second === undefined && !(await isSessionId(sessions, first)))) {
    return { session: await findSession(sessions, undefined, flags), member: first };
  }
  const [session, prefix] = [await sessions.find(first), first.toLowerCase()];
  return { session, member: second ?? (session.session_id.startsWith(prefix) ? undefined : prefix) };
}

/** Has a session carry out a command, and prints the outcome. With `waits`, its effect needs a running session. */
export async function steer(
  sessions: Sessions,
  { session_id: id }: SessionSummary,
  command: Command,
  { json, waits }: { json?: boolean; waits?: boolean },
): Promise<void> {
  const wasLive = (await sessions.find(id)).live;
  const { ok, text } = await sessions.command(id, command);
  if (!ok) throw new UsageError(text);
  const { live, status } = await sessions.find(id);
  if (json) return stdout.json({ session_id: id, message: text, live });
  stdout.line(text);
  // A session that ran a moment ago may have acted on the command and ended since.
  if (!waits || live || (wasLive && status === "completed")) return;
  const { shortId } = await import("./format.ts");
  stderr.line(`The session is not running, so this takes effect with: teamloom resume ${shortId(id)}`);
}
