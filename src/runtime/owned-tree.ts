import { setImmediate as nextTick } from "node:timers/promises";
import { ChangedViews } from "../core/changed-views.ts";
import type { Event, RunStatus, StoredEvent } from "../core/events.ts";
import { fold } from "../core/fold.ts";
import type { TreeState } from "../core/state.ts";
import type { Batch } from "../store/journal.ts";
import type { Lease } from "../store/leases.ts";
import type { Store } from "../store/store.ts";
import type { ProcessRecord } from "../workspace/processes.ts";
import type { Tenure } from "./tenure.ts";

/** What drives a tree hears of each stage that its events pass through. */
export interface Driver {
  folded(events: readonly Event[]): void;
  /** The last chance to add to the batch that is about to be stored. */
  settle(): void;
  committed(events: readonly StoredEvent[]): void;
  broken(error: unknown): void;
}

/**
 * A tree whose lease this process holds. Events change the state at once, so no two rules can decide on the same
 * state, and are stored in batches. Whatever has an effect outside must await `committed()` first.
 */
export class OwnedTree {
  readonly state: TreeState;
  readonly lease: Lease;
  readonly store: Store;
  readonly tenure: Tenure;
  driver: Driver | undefined;
  /** Stored together with the event that names them. */
  definitions: object | undefined;
  redact: ((event: Event) => Event) | undefined;
  readonly #views: ChangedViews;
  #birth: Batch["birth"];
  #events: StoredEvent[] = [];
  #answers: Batch["answers"] = [];
  #storedStatus: RunStatus | undefined;
  #gathering = false;
  #closed = false;
  #stored: Promise<void> = Promise.resolve();

  constructor(tenure: Tenure, state: TreeState, birth?: Batch["birth"]) {
    this.tenure = tenure;
    this.store = tenure.store;
    this.lease = tenure.lease;
    tenure.onLost = (error) => this.driver?.broken(error);
    this.state = state;
    this.#birth = birth;
    this.#views = new ChangedViews(state);
  }

  /** Whether the store knows this tree yet. */
  get born(): boolean {
    return this.#birth === undefined;
  }

  /** Where a workspace records this tree's processes, so that none outlives the lease. */
  get processes(): ProcessRecord {
    return {
      started: (identity) => this.#stored.then(() => this.tenure.adopt(identity)),
      ended: (identity) => this.tenure.forget(identity),
    };
  }

  /** `answer` is the result of the command that these events carry out. */
  append(events: readonly Event[], answer?: Batch["answers"][number]): void {
    if (this.#closed) return;
    const at = new Date().toISOString();
    for (const event of events) {
      const stored = { seq: this.state.seq + 1, at, ...(this.redact?.(event) ?? event) };
      fold(this.state, stored);
      this.#views.note(stored);
      this.#events.push(stored);
    }
    if (answer) this.#answers.push(answer);
    this.driver?.folded(events);
    if (this.#gathering) return;
    this.#gathering = true;
    // Once a batch has failed, the state is ahead of the journal for good, and this chain stores nothing more.
    this.#stored = this.#stored.then(() => this.#store());
    this.#stored.catch((error) => this.driver?.broken(error));
  }

  /** Resolves when all that was appended so far is stored. */
  stored(): Promise<void> {
    return this.#stored;
  }

  /** Like `stored`, and the lease still holds: a process may have been frozen since its last commit. */
  committed(): Promise<void> {
    return this.#stored.then(() => this.tenure.confirm());
  }

  /** Like `stored`, and it takes no more events, such as a late report: the state may pass to the next owner. */
  close(): Promise<void> {
    this.#closed = true;
    return this.#stored;
  }

  async #store(): Promise<void> {
    // Twice, so that the sessions which the first round starts get their opening events into the same commit.
    for (let round = 0; round < 2; round++) {
      await nextTick();
      this.driver?.settle();
    }
    this.#gathering = false;
    const [events, answers] = [this.#events.splice(0), this.#answers.splice(0)];
    const { seq, status, usage, config } = this.state;
    const frozen = events.some(({ type }) => type === "run.configured") ? this.definitions : undefined;
    this.tenure.throwIfLost();
    const views = this.#views.take();
    await this.store.journal.append({
      lease: this.lease,
      birth: this.#birth,
      events,
      views,
      answers,
      head: { seq, usage, status: status === this.#storedStatus ? undefined : status },
      definitions: frozen && { key: config.definitions, frozen },
    });
    this.#birth = undefined;
    this.#storedStatus = status;
    this.driver?.committed(events);
  }
}
