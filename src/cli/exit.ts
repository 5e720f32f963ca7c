import { CommanderError } from "commander";
import type { RunStatus } from "../core/events.ts";
import { UsageError } from "../core/usage-error.ts";
import { stderr, styled } from "./terminal.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, unfinished: 3, interrupted: 130 } as const;

export function exitCodeOf(status: RunStatus): number {
  if (status === "completed") return EXIT.ok;
  if (status === "failed") return EXIT.failed;
  return status === "cancelled" ? EXIT.interrupted : EXIT.unfinished;
}

/** Says what a command threw and sets the exit code. `TEAMLOOM_DEBUG` adds the stack. */
export function reportFailure(error: unknown): void {
  if (error instanceof CommanderError) {
    // Commander has printed its own message, or the help.
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    return;
  }
  const text = error instanceof Error ? (process.env.TEAMLOOM_DEBUG && error.stack) || error.message : String(error);
  stderr.line(styled("red", "error: "), text);
  process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.failed;
}
