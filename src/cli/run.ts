import type { Command } from "commander";
import { UsageError } from "../core/usage-error.ts";
import { type RunFlags, withRunOptions } from "./options.ts";

export function register(program: Command): void {
  const command = program
    .command("run")
    .description("give a brief to an agent and the team that it leads")
    .argument("[brief]", "what to do; - or nothing reads it from standard input")
    .option("-f, --file <path>", "read the brief, or the rest of it, from a file; - is standard input");
  withRunOptions(command).action(run);
}

async function run(argument: string | undefined, flags: RunFlags & { file?: string }): Promise<void> {
  const [{ readBrief }, { conduct }] = await Promise.all([import("./brief.ts"), import("./conduct.ts")]);
  const piped = argument === undefined && flags.file === undefined && !process.stdin.isTTY;
  const message = await readBrief(piped ? "-" : argument, flags.file);
  if (!message?.trim()) throw new UsageError('Give a brief, as in: teamloom run "Fix the failing tests"');
  await conduct(flags, { dir: flags.cwd ?? ".", message });
}
