import { type ChildProcess, type IOType, spawn } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { identify, killFamily, MARK, markOf, type ProcessIdentity } from "./process-identity.ts";
import { turn } from "./turns.ts";

/** Where processes are recorded, so that a later owner of the tree can kill what this one left. */
export interface ProcessRecord {
  /** The process does nothing until this resolves. */
  started(identity: ProcessIdentity): Promise<void>;
  ended(identity: ProcessIdentity): void;
}

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
}

export interface Launched {
  child: ChildProcess;
  identity: ProcessIdentity;
  /** Resolves once the process and all that it started are gone, with its exit code: null if it was killed. */
  exited: Promise<number | null>;
  kill(): Promise<void>;
}

/**
 * Waits on descriptor 3 for word that it has been recorded, then becomes the program. It leaves behind a watcher that
 * kills the group when that descriptor closes, as it does however the owner dies.
 */
const GATE = `read -r ${MARK} <&3 || exit 125
export ${MARK}
( (read -r _ <&3; kill -9 0) </dev/null >/dev/null 2>&1 & )
exec "$@" 3<&-`;

/** The live processes of one tree. Each leads a process group, and none outlives `close`. */
export class Processes {
  readonly #record: ProcessRecord;
  readonly #live = new Set<Launched>();
  #closed = false;

  constructor(record: ProcessRecord) {
    this.#record = record;
  }

  async launch({ argv, cwd, env }: Launch, stdio: (IOType | number)[], signal?: AbortSignal): Promise<Launched> {
    // Starting a process copies this one's page tables, and nothing else runs meanwhile.
    await turn();
    if (this.#closed) throw new Error("The workspace is closed.");
    signal?.throwIfAborted();
    const child = spawn("/bin/sh", ["-c", GATE, "teamloom", ...argv], {
      cwd,
      env,
      detached: true,
      stdio: [...stdio, "pipe"],
    });
    if (child.pid === undefined) {
      const [cause] = await once(child, "error");
      throw new Error(`Cannot start a process in ${cwd} (${cause.code}).`, { cause });
    }
    const gate = child.stdio[3] as Writable;
    gate.on("error", () => {});
    const identity = identify(child.pid);
    const recorded = (async () => this.#record.started(identity))();
    // `error` means that it cannot be killed, as after `sudo`. Waiting for it would then never end.
    const ended = once(child, "exit").catch(() => [null]);
    const launched: Launched = {
      child,
      identity,
      exited: ended.then(async ([code]) => {
        signal?.removeEventListener("abort", launched.kill);
        await killFamily(identity, true);
        gate.destroy();
        await recorded.catch(() => {});
        this.#live.delete(launched);
        this.#record.ended(identity);
        return code;
      }),
      async kill() {
        child.kill("SIGKILL");
        await launched.exited;
      },
    };
    this.#live.add(launched);
    signal?.addEventListener("abort", launched.kill);
    try {
      await recorded;
    } catch (error) {
      await launched.kill();
      throw error;
    }
    gate.write(`${markOf(identity)}\n`);
    return launched;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#live].map((launched) => launched.kill()));
  }
}
