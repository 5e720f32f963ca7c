import type { Command } from "commander";
import { type FolderFlags, sessionCommand } from "./options.ts";
import { withSession } from "./stored-session.ts";
import { type Style, stderr, stdout, styled } from "./terminal.ts";

const LINE_STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan", d: "bold" };

export function register(program: Command): void {
  sessionCommand(program, "diff", "show what a session changed in its folder, as a patch")
    .option("--stat", "list the files instead")
    .action(diff);
}

async function diff(reference: string | undefined, flags: FolderFlags & { stat?: boolean }): Promise<void> {
  const { patch, exactPatch, files } = await withSession(reference, flags, (sessions, { session_id }) =>
    sessions.diff(session_id),
  );
  if (flags.json) return stdout.json({ files, patch });
  if (!files.length) return stderr.line("The session has changed nothing.");
  if (flags.stat) {
    const { table } = await import("./format.ts");
    const rows = files.map(({ path, change, added, removed }) => [
      change,
      styled("green", `+${added}`),
      styled("red", `-${removed}`),
      path,
    ]);
    return stdout.write(table(rows));
  }
  // A patch applies only as it is, control characters and all.
  if (!stdout.isTerminal) return stdout.writeRaw(exactPatch);
  for (const line of patch.split(/(?<=\n)/)) stdout.write(styled(LINE_STYLES[line.charAt(0)], line));
}
