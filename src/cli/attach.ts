import { type Command, Option } from "commander";
import { sameName } from "../core/role.ts";
import { UsageError } from "../core/usage-error.ts";
import { sessionArgument, wholeNumber } from "./options.ts";
import { findMember, withSessions } from "./stored-session.ts";

interface AttachFlags {
  cwd?: string;
  /** In a teammate's tmux pane: the process that opened it. */
  paneOf?: number;
}

export function register(program: Command): void {
  program
    .command("attach")
    .description("watch and steer a session, whichever process runs it")
    .addArgument(sessionArgument())
    .argument("[member]", "the member to show first (default: the leader)")
    .option("--cwd <folder>", "act as if started in this folder")
    .addOption(new Option("--pane-of <pid>").argParser(wholeNumber(1)).hideHelp())
    .action(attach);
}

async function attach(first: string | undefined, second: string | undefined, flags: AttachFlags): Promise<void> {
  const [{ openView, requireTerminal }, { wordsOfUser }] = await Promise.all([
    import("./tui/open-view.ts"),
    import("./tui/watch.ts"),
  ]);
  requireTerminal();
  await withSessions(async (sessions) => {
    const words = [first, second].filter((word) => word !== undefined);
    const { session, member: wanted } = await findMember(sessions, words, flags);
    const tree = session.session_id;
    const { session: members } = await sessions.views(tree, "session");
    const named = (word: string): string | undefined =>
      (
        members.findLast(({ name }) => sameName(name, word)) ??
        members.find(({ session_id }) => session_id.startsWith(word))
      )?.session_id;
    const member = wanted === undefined ? tree : named(wanted);
    if (!member) throw new UsageError(`There is no member "${wanted}". \`teamloom board\` lists them.`);

    const options = { sessions, tree, member, history: await wordsOfUser(sessions, tree) };
    const { paneOf } = flags;
    if (paneOf) return openView({ ...options, pane: true, isOrphaned: () => !isAlive(paneOf) });
    const { Owner } = await import("./tui/owner.ts");
    return openView(options, new Owner(sessions, {}, tree));
  });
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
