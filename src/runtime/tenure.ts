import { LEASE_MS, type Lease, LeaseLost } from "../store/leases.ts";
import type { Store } from "../store/store.ts";
import type { ProcessIdentity } from "../workspace/process-identity.ts";
import { killAt, spare, steadyMs } from "./warden.ts";

/** An owner stops trusting its lease a second before anyone else may take it, and the warden acts in between. */
const TRUSTED_MS = LEASE_MS - 1000;
const KILL_MS = TRUSTED_MS + 250;

/** By two clocks, since one can be set back and the other stands still while the machine sleeps. */
interface Moment {
  wall: number;
  steady: number;
}

export function now(): Moment {
  return { wall: Date.now(), steady: steadyMs() };
}

/**
 * How long this process may act on one lease. The store refuses a stale owner's appends, but not its tools, so the
 * owner counts for itself, from the moment at which it asked for the lease or its renewal.
 */
export class Tenure {
  readonly store: Store;
  readonly lease: Lease;
  onLost: ((error: LeaseLost) => void) | undefined;
  /** The process groups that the warden kills if the lease lapses. */
  readonly #guarded = new Set<number>();
  #asked: Moment;
  #lost: LeaseLost | undefined;
  #ended = false;

  constructor(store: Store, lease: Lease, asked: Moment) {
    this.store = store;
    this.lease = lease;
    this.#asked = asked;
  }

  /** Resolves at once while the lease is fresh. One that has lapsed is renewed, unless someone has taken it. */
  async confirm(): Promise<void> {
    for (this.throwIfLost(); this.#lapsed(); this.throwIfLost()) await renew(this.store, [this]);
  }

  throwIfLost(): void {
    this.#noticeKills();
    if (this.#lost) throw this.#lost;
  }

  /** Records a process that is about to start, for the next owner to kill. */
  async adopt(identity: ProcessIdentity): Promise<void> {
    await this.store.leases.recordProcess(this.lease.tree, JSON.stringify(identity));
    await this.confirm();
    // With PostgreSQL the next owner may be on another machine, from where it can kill nothing.
    if (this.store.engine !== "postgres") return;
    this.#guarded.add(identity.pid);
    await killAt(identity.pid, this.#asked.steady + KILL_MS);
    this.throwIfLost();
  }

  forget(identity: ProcessIdentity): void {
    this.#noticeKills();
    if (this.#guarded.delete(identity.pid)) spare(identity.pid);
    // A row that stays behind names a dead process, which the next owner passes over.
    this.store.leases.forgetProcess(JSON.stringify(identity)).catch(() => {});
  }

  renewed(asked: Moment, kept: boolean): void {
    if (!kept) this.#lose(new LeaseLost());
    this.#noticeKills();
    if (this.#lost || asked.steady < this.#asked.steady) return;
    this.#asked = asked;
    // If the warden cannot be started, the next renewal tries again.
    for (const pid of this.#guarded) killAt(pid, asked.steady + KILL_MS).catch(() => {});
  }

  /** Gives the lease back, after which it can be neither renewed nor lost. If the store is away, it lapses. */
  async end(): Promise<void> {
    this.#ended = true;
    await this.store.leases.release(this.lease).catch(() => {});
  }

  #lapsed(): boolean {
    if (this.#ended) return false;
    const { wall, steady } = now();
    return Math.max(wall - this.#asked.wall, steady - this.#asked.steady) >= TRUSTED_MS;
  }

  /** What the warden killed must not be taken for a command's own result, so the run is left to be resumed. */
  #noticeKills(): void {
    if (this.#guarded.size && this.#lapsed())
      this.#lose(new LeaseLost("This session's lease could not be renewed in time, so its commands were stopped."));
  }

  #lose(error: LeaseLost): void {
    if (this.#lost || this.#ended) return;
    this.#lost = error;
    this.onLost?.(error);
  }
}

export async function renew(store: Store, tenures: Tenure[]): Promise<void> {
  const asked = now();
  const kept = await store.leases.renew(tenures.map(({ lease }) => lease));
  for (const tenure of tenures) tenure.renewed(asked, kept.has(tenure.lease));
}
