import { Command } from "commander";
import { type RunFlags, withRunOptions } from "./options.ts";
import { folderOf, withSessions } from "./stored-session.ts";

/** The flags of `run` that make no sense with a person at the screen. */
const UNATTENDED = ["--approvals", "--timeout", "--json", "--stream-json", "--quiet"];

export function register(program: Command): void {
  const command = program
    .command("chat")
    .description("talk with a leader and watch its team; plain `teamloom` does this");
  for (const option of withRunOptions(new Command()).options) {
    if (!UNATTENDED.includes(option.long ?? "")) command.addOption(option);
  }
  command.action(chat);
}

/** On a terminal, `teamloom` with nothing or only flags after it means `teamloom chat`. */
export function withDefaultCommand(words: string[]): string[] {
  const [first] = words;
  const bare = first === undefined ? process.stdin.isTTY : /^--(?!help$|version$)/.test(first);
  return bare ? ["chat", ...words] : words;
}

async function chat(flags: RunFlags): Promise<void> {
  const [{ openView, requireTerminal }, { Owner }, { wordsOfUser }, { welcomeLines }] = await Promise.all([
    import("./tui/open-view.ts"),
    import("./tui/owner.ts"),
    import("./tui/watch.ts"),
    import("./tui/welcome.ts"),
  ]);
  requireTerminal();
  await withSessions(async (sessions) => {
    const [latest] = await sessions.list({ cwd: await folderOf(flags), limit: 1 });
    const history = latest && (await wordsOfUser(sessions, latest.session_id));
    const owner = new Owner(sessions, flags);
    const { id, setup } = await owner.prepare();
    await openView({ sessions, tree: id, history, welcome: (width) => welcomeLines(setup, width) }, owner);
  });
}
