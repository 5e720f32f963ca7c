import { closeSync } from "node:fs";
import { constants as os } from "node:os";
import { finished } from "node:stream/promises";
import { Output } from "./output.ts";
import type { Launch, Processes } from "./processes.ts";
import { openStreams } from "./streams.ts";

export interface CommandOptions {
  /** Aborting kills the command and all that it started. The call then rejects with the signal's reason. */
  signal: AbortSignal;
  timeoutMs: number;
  /** Without it, the command's input is empty. */
  stdin?: string;
  /** Characters of each stream to return. */
  outputLimit: number;
  separateStderr?: boolean;
}

export interface CommandResult {
  /** As a shell reports it: 128 plus the signal's number for a command that was killed. */
  exitCode: number;
  timedOut: boolean;
  /** Clipped to head and tail, with the name of the file that has the whole. */
  output: string;
  stderr?: string;
}

/** How long a process that escaped the kill may hold the output open. */
const DRAIN_MS = 500;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs a program to its end, and collects what it prints. */
export async function runCommand(
  processes: Processes,
  launch: Launch,
  { signal, timeoutMs, stdin, outputLimit, separateStderr }: CommandOptions,
  outputDir: string,
): Promise<CommandResult> {
  const { stdio, readers } = await openStreams(stdin ?? "", separateStderr);
  const outputs = readers.map((reader) => {
    const output = new Output(outputLimit, outputDir);
    reader.setEncoding("utf8").on("data", (text: string) => output.add(text));
    return output;
  });
  let timer: NodeJS.Timeout | undefined;
  try {
    const { child, exited, kill } = await processes.launch(launch, stdio, signal).finally(() => {
      for (const descriptor of new Set(stdio)) closeSync(descriptor);
    });
    let timedOut = false;
    timer = setTimeout(
      () => {
        timedOut = child.exitCode === null;
        void kill();
      },
      Math.min(timeoutMs, MAX_TIMER_MS),
    );
    const exitCode = (await exited) ?? 128 + os.signals[child.signalCode ?? "SIGKILL"];
    signal.throwIfAborted();
    const drained = { writable: false, signal: AbortSignal.timeout(DRAIN_MS) };
    await Promise.allSettled(readers.map((reader) => finished(reader, drained)));
    const [output = "", stderr] = outputs.map((collected) => collected.text());
    return { exitCode, timedOut, output, ...(separateStderr && { stderr }) };
  } finally {
    clearTimeout(timer);
    for (const reader of readers) reader.destroy();
  }
}
