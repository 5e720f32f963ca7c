import type { Command } from "commander";
import { agentDirOption, withFolderOptions } from "./options.ts";
import type { ProjectFlags } from "./project-files.ts";
import { stdout, styled } from "./terminal.ts";

export function register(program: Command): void {
  withFolderOptions(program.command("agents").description("list the roles, their sources, and what was skipped"))
    .addOption(agentDirOption())
    .option("--trust", "show them as a run with --trust would have them")
    .action(agents);
}

async function agents(flags: ProjectFlags): Promise<void> {
  const { placeOf, projectOf } = await import("./project-files.ts");
  const { definitions, problems: skipped, untrusted } = await projectOf(flags);
  const roles = definitions.roles
    .filter(({ hidden, source }) => !hidden || source !== "built-in")
    .map(({ name, description, source, model = null, tools }) => ({ name, description, source, model, tools }));
  const problems = [
    ...skipped,
    ...untrusted.map(({ path, message }) => ({ path, message: `${message} (not applied until \`teamloom trust\`)` })),
  ];
  if (flags.json) return stdout.json({ agents: roles, problems });

  const [{ oneLine }, { nearby, problemLines }] = await Promise.all([
    import("../core/clip.ts"),
    import("./preamble.ts"),
  ]);
  const { cwd } = placeOf(flags);
  for (const { name, description, source, model, tools } of roles) {
    const facts = [nearby(source, cwd), model && `model: ${model}`, tools && `tools: ${tools.join(", ") || "none"}`];
    stdout.line(styled("bold", name), styled("dim", `  ${oneLine(facts.filter(Boolean).join("; "), 400)}`));
    stdout.line(`  ${oneLine(description, 160)}`);
  }
  if (problems.length)
    stdout.write("\n", styled("yellow", "Skipped or not applied"), "\n", problemLines(problems, cwd));
}
