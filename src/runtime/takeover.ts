import { fold } from "../core/fold.ts";
import { emptyTree, type TreeState } from "../core/state.ts";
import { UsageError } from "../core/usage-error.ts";
import type { Holder } from "../store/leases.ts";
import type { Store } from "../store/store.ts";
import { currentProcess, isAlive, killGroup, type ProcessIdentity } from "../workspace/process-identity.ts";
import { OwnedTree } from "./owned-tree.ts";
import { now, Tenure } from "./tenure.ts";

/** Whether a tree has an owner that may still be working on it. */
export function isHeld({ owner, expired }: Holder): boolean {
  if (owner === null || expired) return false;
  const identity: ProcessIdentity = JSON.parse(owner);
  // Machines made from one image may share a name, so only a death under this very kernel cuts a lease short.
  return identity.boot !== currentProcess().boot || isAlive(identity) !== "dead";
}

/** The state in which an owner left a tree. It spares the next the fold, and is held weakly, so costs no memory. */
export interface Folded {
  epoch: number;
  state: WeakRef<TreeState>;
}

/** Takes a tree's lease, kills what its last owner left running, and folds its journal. Gives nothing if it is held. */
export async function takeOver(
  store: Store,
  id: string,
  owner: string,
  folded?: Folded,
): Promise<OwnedTree | undefined> {
  const holder = await store.leases.holderOf(id);
  if (!holder) throw new UsageError(`There is no session ${id}.`);
  const asked = now();
  const lease = isHeld(holder) && holder.owner !== owner ? undefined : await store.leases.take(id, owner, holder);
  if (!lease) return undefined;
  const tenure = new Tenure(store, lease, asked);
  try {
    for (const identity of await store.leases.processesOf(id)) {
      await killGroup(JSON.parse(identity) as ProcessIdentity);
      await store.leases.forgetProcess(identity);
    }
    const untouched = folded?.epoch === holder.epoch ? folded.state.deref() : undefined;
    return new OwnedTree(tenure, untouched ?? (await foldJournal(store, id, () => tenure.confirm())));
  } catch (error) {
    await tenure.end();
    throw error;
  }
}

/** `betweenPages` lets an owner keep its lease through a long journal. */
async function foldJournal(store: Store, id: string, betweenPages: () => Promise<void>): Promise<TreeState> {
  let state: TreeState | undefined;
  for await (const events of store.journal.replay(id)) {
    for (const event of events) {
      if (event.type === "run.configured") state ??= emptyTree(id, event.config);
      if (event.seq !== (state?.seq ?? Number.NaN) + 1) {
        throw new Error(`The journal of session ${id} is damaged: events before ${event.seq} are missing.`);
      }
      if (state) fold(state, event);
    }
    await betweenPages();
  }
  if (!state) throw new Error(`The journal of session ${id} is empty.`);
  return state;
}
