import { type Command, Option } from "commander";
import { UsageError } from "../core/usage-error.ts";
import { shortId } from "./format.ts";
import type { RunFlags } from "./options.ts";
import { stderr, styled } from "./terminal.ts";

export function register(program: Command): void {
  program
    .command("demo")
    .description("watch a team speed up an example project; needs no key")
    .option("--model <provider/id>", "give the brief to a real model (default: a script)")
    .option("--base-url <url>", "where that model's provider is reached")
    .option("--json", "print the result as one JSON object")
    .addOption(new Option("--web", "watch it in the web console").conflicts("json"))
    .action(demo);
}

async function demo(flags: Pick<RunFlags, "model" | "baseUrl" | "json"> & { web?: boolean }): Promise<void> {
  if (flags.baseUrl !== undefined && flags.model === undefined) throw new UsageError("--base-url needs --model.");
  const [{ conduct }, { BRIEF, copyProject }, { demoTeam }] = await Promise.all([
    import("./conduct.ts"),
    import("./demo/project.ts"),
    import("./demo/team.ts"),
  ]);
  if (flags.model === undefined) {
    stderr.line(styled("bold", "The model in this demo is a script."), " It needs no key and costs nothing.");
    stderr.line("The engine, the tools, the tests and the timings are real, and the timings pick the winner.\n");
  }
  stderr.line(styled("bold", "Brief: "), BRIEF, "\n");

  const dir = await copyProject();
  if (flags.web) return (await import("./demo/web.ts")).showInConsole(dir, flags);
  const { session_id } = await conduct(flags, { dir, message: BRIEF, ...demoTeam(flags.model) });

  const teamloom = process.env.npm_package_name === "teamloom" ? "npm start --" : "teamloom";
  stderr.line(`\nThe project's copy is in ${dir}`);
  stderr.line("Look at the session:  ", styled("bold", `${teamloom} board ${shortId(session_id)}`));
  if (flags.model === undefined)
    stderr.line("Try a real model:     ", styled("bold", `${teamloom} demo --model <provider/id>`));
}
