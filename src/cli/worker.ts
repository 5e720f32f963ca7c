import type { Command } from "commander";
import { UsageError } from "../core/usage-error.ts";
import { DEFAULT_MAX_SESSIONS } from "../server/limits.ts";
import { watchForInterruption } from "./interruption.ts";
import { databaseOption } from "./keys.ts";
import { choice, wholeNumber } from "./options.ts";

interface Flags {
  databaseUrl?: string;
  maxSessions: number;
  logLevel: string;
}

export function register(program: Command): void {
  program
    .command("worker")
    .description("run the sessions that servers queue in PostgreSQL")
    .addOption(databaseOption())
    .option("--max-sessions <n>", "sessions that this process runs at once", wholeNumber(1), DEFAULT_MAX_SESSIONS)
    .addOption(
      choice("--log-level <level>", "the least that is logged", "debug", "info", "warn", "error").default("info"),
    )
    .action(work);
}

async function work({ databaseUrl, maxSessions, logLevel }: Flags): Promise<void> {
  if (!databaseUrl || !/^postgres(ql)?:/.test(databaseUrl)) {
    throw new UsageError(
      "A worker needs a postgres:// URL in --database-url or TEAMLOOM_DATABASE_URL. On one machine, `teamloom serve` runs its sessions itself.",
    );
  }
  const [{ openBackend }, { clusterDispatcher }, { createLog }, { createRunner }] = await Promise.all([
    import("../server/backend.ts"),
    import("../server/cluster/dispatcher.ts"),
    import("../server/log.ts"),
    import("../server/runner.ts"),
  ]);
  const log = createLog(logLevel);
  const backend = await openBackend({ databaseUrl, env: process.env, log });
  const { interrupted, dispose } = watchForInterruption();
  try {
    const dispatcher = await clusterDispatcher({ databaseUrl, runner: createRunner(backend), log, maxSessions });
    log.info({ maxSessions }, "worker started");
    log.info(await interrupted, "draining");
    await dispatcher.close();
  } finally {
    await backend.close().finally(dispose);
  }
}
