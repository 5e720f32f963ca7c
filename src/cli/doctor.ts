import type { Command } from "commander";
import type { CheckupFlags } from "./checkup.ts";
import { EXIT } from "./exit.ts";
import { agentDirOption, withFolderOptions } from "./options.ts";
import { stdout, styled } from "./terminal.ts";

const STYLES = { ok: "green", warn: "yellow", fail: "red" } as const;

export function register(program: Command): void {
  withFolderOptions(
    program.command("doctor").description("check keys, sandbox, git, store, settings, roles and servers"),
  )
    .option("--model <provider/id>", "check this model instead of the default")
    .option("--base-url <url>", "where its provider is reached")
    .addOption(agentDirOption())
    .action(doctor);
}

async function doctor(flags: CheckupFlags): Promise<void> {
  const checks = await (await import("./checkup.ts")).checkUp(flags);
  const ok = checks.every(({ status }) => status !== "fail");
  if (!ok) process.exitCode = EXIT.failed;
  if (flags.json) return stdout.json({ ok, checks });
  const margin = " ".repeat(16);
  for (const { name, status, detail, fix } of checks) {
    stdout.line(styled(STYLES[status], status.padEnd(6)), name.padEnd(10), detail.replaceAll("\n", `\n${margin}`));
    if (fix) stdout.line(margin, styled("bold", "Fix: "), fix);
  }
}
