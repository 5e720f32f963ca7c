import { setImmediate as nextTick } from "node:timers/promises";
import { ChangedViews } from "../core/changed-views.ts";
import type { Event, StoredEvent } from "../core/events.ts";
import { fold } from "../core/fold.ts";
import type { TreeState } from "../core/state.ts";
import type { Batch } from "../store/journal.ts";
import type { Lease } from "../store/leases.ts";
import type { Store } from "../store/store.ts";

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
  driver: Driver | undefined;
  redact: ((event: Event) => Event) | undefined;
  readonly #views: ChangedViews;
  #birth: Batch["birth"];
  #events: StoredEvent[] = [];
  #answers: Batch["answers"] = [];
  #gathering = false;
  #stored: Promise<void> = Promise.resolve();

  constructor(store: Store, lease: Lease, state: TreeState, birth?: Batch["birth"]) {
    this.store = store;
    this.lease = lease;
    this.state = state;
    this.#birth = birth;
    this.#views = new ChangedViews(state);
  }

  /** Whether the store knows this tree yet. */
  get born(): boolean {
    return this.#birth === undefined;
  }

  /** `answer` is the result of the command that these events carry out. */
  append(events: readonly Event[], answer?: Batch["answers"][number]): void {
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
  committed(): Promise<void> {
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
    const { seq, status, usage } = this.state;
    const views = this.#views.take();
    await this.store.journal.append({
      lease: this.lease,
      birth: this.#birth,
      events,
      views,
      answers,
      head: { seq, status, usage },
    });
    this.#birth = undefined;
    this.driver?.committed(events);
  }
}
