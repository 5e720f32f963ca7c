import { type Command, Option } from "commander";
import { agentDirOption, withFolderOptions } from "./options.ts";
import type { ProjectFlags } from "./project-files.ts";
import { stdout } from "./terminal.ts";

export function register(program: Command): void {
  withFolderOptions(program.command("trust").description("let this project's files widen access, as they are now"))
    .option("--list", "show what is not trusted yet, and change nothing")
    .addOption(
      new Option("--revoke", "forget this project's trust, and what you always allowed in it").conflicts("list"),
    )
    .addOption(agentDirOption())
    .action(trust);
}

async function trust(flags: ProjectFlags & { list?: boolean; revoke?: boolean }): Promise<void> {
  const [{ placeOf, projectOf }, { trustProject }, { distrustProject }, { problemLines }] = await Promise.all([
    import("./project-files.ts"),
    import("../definitions/project.ts"),
    import("../definitions/trust.ts"),
    import("./preamble.ts"),
  ]);
  const place = placeOf(flags);
  const { cwd } = place;
  if (flags.revoke) {
    await distrustProject(place);
    return flags.json ? stdout.json({ cwd, trusted: [] }) : stdout.line(`Nothing in ${cwd} is trusted now.`);
  }

  const items = flags.list ? (await projectOf(flags)).untrusted : await trustProject(place);
  if (flags.json) return stdout.json({ cwd, [flags.list ? "untrusted" : "trusted"]: items });
  if (!items.length) return stdout.line(`Nothing in ${cwd} waits for trust.`);
  stdout.line(flags.list ? "Left out until you run `teamloom trust`:" : `Trusted in ${cwd}, until it changes:`);
  stdout.write(problemLines(items, cwd));
}
