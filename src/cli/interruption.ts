import { EXIT } from "./exit.ts";
import { durationOf } from "./format.ts";

/** Why a run should pause. */
export interface Interruption {
  reason: string;
  /** Ctrl-C, which has an exit code of its own. */
  byKeyboard?: boolean;
}

const SIGNALS: Record<string, Interruption> = {
  SIGINT: { reason: "interrupted", byKeyboard: true },
  SIGTERM: { reason: "stopped by SIGTERM" },
  SIGHUP: { reason: "the terminal was closed (SIGHUP)" },
};

/** Under `npm start`, one Ctrl-C arrives twice: from the terminal, and from npm. */
const ECHO_MS = 1000;

/** Resolves on the first signal, or after `timeout` milliseconds. A later Ctrl-C ends the process where it is. */
export function watchForInterruption(timeout?: number): { interrupted: Promise<Interruption>; dispose(): void } {
  const disposers: (() => void)[] = [];
  const interrupted = new Promise<Interruption>((resolve) => {
    let firstAt: number | undefined;
    for (const [signal, interruption] of Object.entries(SIGNALS)) {
      const listener = (): void => {
        firstAt ??= Date.now();
        if (interruption.byKeyboard && Date.now() - firstAt > ECHO_MS) process.exit(EXIT.interrupted);
        resolve(interruption);
      };
      process.on(signal, listener);
      disposers.push(() => process.off(signal, listener));
    }
    if (timeout === undefined) return;
    const timer = setTimeout(resolve, timeout, { reason: `the time limit of ${durationOf(timeout)} is up` });
    disposers.push(() => clearTimeout(timer));
  });
  return {
    interrupted,
    dispose() {
      for (const dispose of disposers) dispose();
    },
  };
}
