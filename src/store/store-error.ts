import { setTimeout as sleep } from "node:timers/promises";

/** `away` is the one fault that may pass by itself, and the one after which a write's outcome is unknown. */
export type StoreFault = "away" | "locked" | "full" | "damaged";

/** The database could not do its work, through no fault of what it was asked. */
export class StoreError extends Error {
  override readonly name = "StoreError";
  readonly fault: StoreFault;

  constructor(fault: StoreFault, message: string) {
    super(message);
    this.fault = fault;
  }
}

const RETRY_MS = 100;

/** Repeats some work, which must be safe to repeat, while the database is away. `again` is set for each repeat. */
export async function outlastOutage<Result>(
  patienceMs: number,
  work: (again: boolean) => Promise<Result>,
): Promise<Result> {
  let deadline: number | undefined;
  for (;;) {
    try {
      return await work(deadline !== undefined);
    } catch (error) {
      deadline ??= performance.now() + patienceMs;
      if (!(error instanceof StoreError && error.fault === "away") || performance.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}
