import type { LiveEvent } from "../runtime/host.ts";

/** A piece of a reply that is still streaming. It is relayed and never stored. `after` is the `seq` that it follows. */
export type ProgressEvent = Extract<LiveEvent, { type: "model.progress" }> & { after?: number };

/** Gets queued trees run, in this process or on other machines, and relays their progress to whoever watches. */
export interface Dispatcher {
  /** Asks for a tree to be run. Asked while it runs, it looks again when that run has ended. */
  enqueue(treeId: string): Promise<void>;
  publish(treeId: string, event: ProgressEvent): void;
  /** Gives a function that ends the subscription. */
  subscribe(treeId: string, listener: (event: ProgressEvent) => void): () => void;
  /** Starts nothing more, and drains what this process runs. */
  close(): Promise<void>;
}

/** Runs the server's trees in this process. `createRunner` makes one. */
export interface Runner {
  /**
   * Prepares a tree's workspace, resumes it, and resolves when the run has ended. It does nothing for a tree that is
   * not unfinished, so it is safe to call twice. A tree that cannot start ends `failed`; only the store's faults reject.
   */
  run(treeId: string, onProgress: (event: ProgressEvent) => void): Promise<void>;
  /** Stops every run where it is and leaves it `queued`. Later calls of `run` do nothing. */
  drain(): Promise<void>;
  /** The server's trees that are queued, or running with no live owner, oldest first. */
  unfinished(): Promise<string[]>;
}
