import { existsSync } from "node:fs";
import { mkdir, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";
import type { Change, ObjectStore, Version } from "./object-store.ts";
import type { RawPath } from "./raw-path.ts";
import { rollBack, writeFiles } from "./write-files.ts";

export interface CheckoutRecord {
  name: string;
  /** The checkout's own changes are the difference from this commit. */
  base: string;
  sealed?: string;
  /** The project's ignore patterns when the checkout was made. */
  patterns: string[];
  /** Globs of the files that the agent's git must not know, as absolute paths in `project`. */
  denied: { project: string; globs: string[] };
  dependencies: RawPath[];
  included: RawPath[];
  /** Files that `reconcile` left for the author to resolve. */
  unresolved: RawPath[];
  /** Files in which the work under review disagreed at the start. */
  contested: RawPath[];
  merged: RawPath[];
}

interface State {
  checkouts: CheckoutRecord[];
  /** Files that snapshots take even if ignored, as they were when first included. */
  included: { path: RawPath; original: Version }[];
  /** For each span, the paths already reverted. */
  undone: Record<string, RawPath[]>;
  /** Writes that were begun and not finished. */
  pending?: { root: string; writes: Change[] };
}

/** What one tree's history remembers, in a single file that is replaced atomically. Used under the store's lock. */
export class Ledger {
  readonly store: ObjectStore;
  readonly directory: string;
  readonly state: State;

  private constructor(store: ObjectStore, directory: string, state: State) {
    this.store = store;
    this.directory = directory;
    this.state = state;
  }

  /** Reads the ledger and takes back what a crash left half written. */
  static async open(store: ObjectStore, directory: string): Promise<Ledger> {
    await mkdir(directory, { recursive: true, mode: 0o700 });
    const file = join(directory, "history.json");
    const state: State = existsSync(file)
      ? JSON.parse(await readFile(file, "utf8"))
      : { checkouts: [], included: [], undone: {} };
    const ledger = new Ledger(store, await realpath(directory), state);
    await ledger.#abandonPending();
    return ledger;
  }

  async save(): Promise<void> {
    const { default: writeFileAtomic } = await import("write-file-atomic");
    return writeFileAtomic(join(this.directory, "history.json"), JSON.stringify(this.state));
  }

  /** Makes the writes and the state change of `record` happen together or not at all. */
  async transact(root: string, writes: Change[], record: () => void): Promise<void> {
    if (writes.length > 0) {
      this.state.pending = { root, writes };
      await this.save();
      try {
        await writeFiles(this.store, root, writes);
      } catch (error) {
        await this.#abandonPending();
        throw error;
      }
    }
    this.state.pending = undefined;
    record();
    await this.save();
  }

  async #abandonPending(): Promise<void> {
    if (!this.state.pending) return;
    await rollBack(this.store, this.state.pending.root, this.state.pending.writes);
    this.state.pending = undefined;
    await this.save();
  }
}
