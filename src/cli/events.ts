import type { Command } from "commander";
import { type FolderFlags, repeated, sessionCommand, wholeNumber } from "./options.ts";
import { withSession } from "./stored-session.ts";
import { stdout, styled } from "./terminal.ts";

interface Flags extends FolderFlags {
  follow?: boolean;
  after?: number;
  type?: string[];
}

export function register(program: Command): void {
  sessionCommand(program, "events", "show what happened in a session; --json gives each event whole, one a line")
    .option("-f, --follow", "go on until the run ends")
    .option("--after <seq>", "only later events", wholeNumber(0))
    .option("--type <type>", "only events of this type, such as task.finished; repeatable", repeated)
    .action(events);
}

function events(reference: string | undefined, flags: Flags): Promise<void> {
  return withSession(reference, flags, async (sessions, { session_id: id }) => {
    const { Progress } = await import("./progress.ts");
    const { after, type: types } = flags;
    const progress = new Progress(after || types ? await sessions.views(id, "session", "task") : undefined);
    const gone = new AbortController();
    stdout.onClose(() => gone.abort());

    const follow = flags.follow ? "live" : undefined;
    for await (const event of sessions.replay(id, { after, types, follow, signal: gone.signal })) {
      if (gone.signal.aborted) return;
      const line = flags.json
        ? [JSON.stringify(event)]
        : (progress.timedLine(event) ?? (types && [styled("dim", `${event.type} #${event.seq}`)]));
      if (line) stdout.line(line);
      await stdout.drained();
    }
  });
}
