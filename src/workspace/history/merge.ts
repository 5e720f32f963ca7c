import type { Checkout } from "./checkout.ts";
import { type Change, MODE } from "./object-store.ts";
import { isWithinAny, type RawPath, toRaw, toText } from "./raw-path.ts";
import { CONFLICT_MARKER, hasRoom, planMerge, readVersion, refusedBy } from "./three-way.ts";

/** Files that decide what agents may do and what runs outside the sandbox. */
const GUARDED = /(^|\/)(\.git|\.claude|\.a3s|\.teamloom|\.mcp\.json)(\/|$)/i;
/** Ends the name of the project's version of a file that cannot hold conflict markers. */
const PROJECT_COPY = "~project";

/** `merged` covers every merge of the checkout so far; `withheld` changes to guarded files stay in the checkout. */
export type MergeResult = { merged: string[]; withheld: string[] } | { conflicts: string[] };

export async function mergeCheckout(checkout: Checkout, project: string, allow: string[]): Promise<MergeResult> {
  const { ledger, record } = checkout;
  const changes = await ownChanges(checkout);
  const unresolved = await stillUnresolved(checkout);
  if (unresolved.length > 0) return { conflicts: unresolved.map(toText) };

  const allowed = new Set(allow.map((path) => toRaw(path).replace(/\/$/, "")));
  const isWithheld = ({ path }: Change): boolean => GUARDED.test(path) && !isWithinAny(path, allowed);
  const offered = changes.filter((change) => !isWithheld(change));
  const plan = await planMerge(ledger.store, project, offered);
  const conflicts = refusedBy(plan);
  if (conflicts.length > 0) return { conflicts: conflicts.map(toText) };

  const base = await ledger.store.commitFiles(record.base, offered);
  await ledger.transact(project, plan.writes, () => {
    record.base = base;
    record.unresolved = [];
    record.merged = [...new Set([...record.merged, ...offered.map(({ path }) => path)])].sort();
  });
  return {
    merged: record.merged.map(toText),
    withheld: changes.filter(isWithheld).map(({ path }) => toText(path)),
  };
}

/** Brings the project's state `now` into the checkout, and returns the files that its author must resolve. */
export async function reconcileCheckout(checkout: Checkout, project: string, now: string): Promise<string[]> {
  const { ledger, record, path: root } = checkout;
  const { store } = ledger;
  const incoming = await store.changes(record.base, now);
  const plan = await planMerge(store, root, incoming);
  const blocked = new Set(plan.blocked);
  const unresolved = await stillUnresolved(checkout);
  for (const { change, present, marked } of plan.conflicts) {
    const copy = change.path + PROJECT_COPY;
    if (marked) plan.writes.push({ path: change.path, from: present, to: marked });
    else if (hasRoom(root, copy)) {
      plan.writes.push({ path: copy, from: null, to: change.to ?? (await store.write(MODE.file, Buffer.alloc(0))) });
    } else blocked.add(change.path);
    unresolved.push(change.path);
  }

  // A change that did not arrive stays out of the base, or its absence would look like the author's doing.
  const arrived = incoming.filter(({ path }) => !blocked.has(path));
  const base = await store.commitFiles(record.base, arrived);
  await ledger.transact(root, plan.writes, () => {
    record.base = base;
    record.unresolved = [...new Set(unresolved)].sort();
  });
  await checkout.showBase();
  const refused = refusedBy(await planMerge(store, project, await ownChanges(checkout)));
  return [...new Set([...record.unresolved, ...refused])].sort().map(toText);
}

async function ownChanges(checkout: Checkout): Promise<Change[]> {
  return checkout.ledger.store.changes(checkout.record.base, await checkout.seal());
}

async function stillUnresolved({ record, path: root }: Checkout): Promise<RawPath[]> {
  const left: RawPath[] = [];
  for (const path of record.unresolved) {
    const [file, copy] = [await readVersion(root, path), await readVersion(root, path + PROJECT_COPY)];
    if (copy?.version || CONFLICT_MARKER.test(file?.content.toString("latin1") ?? "")) left.push(path);
  }
  return left;
}
