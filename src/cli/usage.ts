import type { Command } from "commander";
import type { UsageView } from "../core/views.ts";
import { type FolderFlags, sessionCommand } from "./options.ts";
import { withSession } from "./stored-session.ts";
import { type Piece, stdout, styled } from "./terminal.ts";

export function register(program: Command): void {
  sessionCommand(program, "usage", "show tokens and cost by member, task and model").action(usage);
}

async function usage(reference: string | undefined, flags: FolderFlags): Promise<void> {
  const report = await withSession(reference, flags, (sessions, { session_id }) => sessions.usage(session_id));
  if (flags.json) return stdout.json(report);

  const [{ oneLine }, { costOf, headings, table }] = await Promise.all([
    import("../core/clip.ts"),
    import("./format.ts"),
  ]);
  const row = (name: Piece, spent: UsageView): Piece[] => {
    const { calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = spent;
    const counts = [calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens];
    return [name, ...counts.map((count) => count.toLocaleString("en-US")), costOf(spent)];
  };
  const section = (heading: string, rows: Piece[][]): Piece[][] =>
    rows.length
      ? [headings(heading, "CALLS", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"), ...rows, []]
      : [];
  const members = report.sessions.map((member) => row(member.name, member));
  const tasks = report.tasks.map((task) => row(`${task.label} ${oneLine(task.title, 36)}`, task));
  const models = report.models.map((model) => row(model.model, model));
  stdout.write(
    table([
      ...section("MEMBER", members),
      ...section("TASK", tasks),
      ...section("MODEL", models),
      row(styled("bold", "Total"), report.total),
    ]),
  );
}
