import type { Command } from "commander";
import { DEFAULT_MAX_SESSIONS } from "../server/limits.ts";
import { watchForInterruption } from "./interruption.ts";
import { databaseOption } from "./keys.ts";
import { choice, wholeNumber } from "./options.ts";
import { stdout, styled } from "./terminal.ts";

interface Flags {
  port: number;
  host: string;
  model?: string;
  baseUrl?: string;
  providers?: string[];
  local?: boolean;
  databaseUrl?: string;
  maxSessions: number;
  logLevel: string;
}

export function register(program: Command): void {
  program
    .command("serve")
    .description("serve the HTTP API and the console")
    .option("--port <n>", "0 takes any that is free", wholeNumber(0, 65_535), 4650)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--model <provider/id>", "for agents that name none (default: from settings, else by the key that is set)")
    .option("--base-url <url>", "where that model's provider is reached")
    .option("--providers <a,b>", "the only providers and endpoints that agents may use", (list) => list.split(","))
    .option("--local", "also show and steer the sessions that the command line started")
    .addOption(databaseOption())
    .option(
      "--max-sessions <n>",
      "sessions that this process runs at once; the rest queue",
      wholeNumber(0),
      DEFAULT_MAX_SESSIONS,
    )
    .addOption(choice("--log-level <level>", "debug adds every read", "debug", "info", "warn", "error").default("info"))
    .action(serve);
}

async function serve({ logLevel, ...flags }: Flags): Promise<void> {
  const [{ startServer }, { createLog }] = await Promise.all([
    import("../server/server.ts"),
    import("../server/log.ts"),
  ]);
  const log = createLog(logLevel);
  const { interrupted, dispose } = watchForInterruption();
  try {
    const { url, adminKey, signInLink, close } = await startServer({ ...flags, env: process.env, log });
    if (adminKey) stdout.line("Admin key, shown only this once: ", styled("bold", adminKey));
    if (signInLink) stdout.line("Console, for one sign-in within 15 minutes: ", signInLink);
    stdout.line("Listening on ", url);
    log.info(await interrupted, "draining");
    await close();
  } finally {
    dispose();
  }
}
