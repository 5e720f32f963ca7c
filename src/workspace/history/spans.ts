import type { Diff } from "./diff.ts";
import type { Ledger } from "./ledger.ts";
import type { Change, ObjectStore } from "./object-store.ts";
import { isWithinAny, type RawPath, splitRecords, toText } from "./raw-path.ts";
import { byPath, planMerge, refusedBy } from "./three-way.ts";

/** Two snapshots between which a run was at work. */
export interface Span {
  before: string;
  after: string;
}

/** A snapshot's commit message. It tells a file that was left out from one that did not exist. */
export interface Coverage {
  omitted: RawPath[];
  /** Exceptions to `omitted`. */
  included: RawPath[];
}

export async function diffSpans(ledger: Ledger, spans: Span[]): Promise<Diff> {
  const { store } = ledger;
  const changes: Change[][] = [];
  for (const span of spans) changes.push(await changesIn(ledger, span));
  const chains = [...byPath(changes.flat()).values()].map(joinAdjacent);

  // A file that the user edited between two spans gets one patch for each side of that edit.
  let patch = "";
  const exact: Buffer[] = [];
  const files = new Map<RawPath, Diff["files"][number]>();
  const existed = new Set(chains.flatMap(([first]) => (first?.from ? [first.path] : [])));
  const remains = new Set(chains.flatMap((chain) => chain.slice(-1)).flatMap(({ path, to }) => (to ? [path] : [])));
  for (let depth = 0; chains.some((chain) => chain.length > depth); depth++) {
    const layer = chains.flatMap((chain) => chain[depth] ?? []);
    const sides = [await commitSide(store, layer, "from"), await commitSide(store, layer, "to")];
    patch += await store.git(["diff-tree", "-r", "-p", ...sides]);
    exact.push(await store.git(["diff-tree", "-r", "--binary", ...sides]));
    for (const record of splitRecords(await store.git(["diff-tree", "-r", "-z", "--numstat", ...sides]))) {
      const [added, removed, ...name] = record.split("\t");
      const path = name.join("\t");
      const change = !remains.has(path) ? "deleted" : existed.has(path) ? "modified" : "added";
      const file = files.get(path) ?? { path: toText(path), change, added: 0, removed: 0 };
      file.added += Number(added) || 0;
      file.removed += Number(removed) || 0;
      files.set(path, file);
    }
  }
  return { patch, exactPatch: Buffer.concat(exact), files: [...files.values()] };
}

export async function undoSpans(
  ledger: Ledger,
  project: string,
  spans: Span[],
): Promise<{ reverted: string[]; conflicts: string[] }> {
  const { undone } = ledger.state;
  const left: { key: string; changes: Change[] }[] = [];
  for (const span of spans) {
    const key = `${span.before}..${span.after}`;
    const done = new Set(undone[key]);
    left.push({ key, changes: (await changesIn(ledger, span)).filter(({ path }) => !done.has(path)) });
  }
  const inverse = [...byPath(left.flatMap(({ changes }) => changes)).values()]
    .flatMap((chain) => joinAdjacent(chain).reverse())
    .map(({ path, from, to }) => ({ path, from: to, to: from }));

  const plan = await planMerge(ledger.store, project, inverse);
  const refused = new Set(refusedBy(plan));
  await ledger.transact(project, plan.writes, () => {
    for (const { key, changes } of left) {
      undone[key] = [...(undone[key] ?? []), ...changes.map(({ path }) => path).filter((path) => !refused.has(path))];
    }
  });
  return { reverted: plan.writes.map(({ path }) => toText(path)).sort(), conflicts: [...refused].map(toText) };
}

/** A file that only came into view or left it, as when .gitignore changes, was neither added nor deleted. */
async function changesIn({ store, state }: Ledger, { before, after }: Span): Promise<Change[]> {
  const changes = await store.changes(before, after);
  const [omittedBefore, omittedAfter] = [await omissionsOf(store, before), await omissionsOf(store, after)];
  const originals = new Map(state.included.map(({ path, original }) => [path, original]));
  const named = new Set(changes.map(({ path }) => path));
  const erased = state.included
    .filter(({ path }) => !named.has(path) && omittedBefore.covers(path) && omittedAfter.included.has(path))
    .map(({ path }) => ({ path, from: null, to: null }));
  const present = erased.length > 0 ? new Set(await store.paths(after)) : undefined;

  return [...changes, ...erased.filter(({ path }) => !present?.has(path))].flatMap((change) => {
    if (!change.to && omittedAfter.covers(change.path)) return [];
    if (change.from || !omittedBefore.covers(change.path)) return [change];
    const from = omittedAfter.included.has(change.path) ? originals.get(change.path) : undefined;
    return from === undefined || from === change.to ? [] : [{ ...change, from }];
  });
}

async function omissionsOf(
  store: ObjectStore,
  snapshot: string,
): Promise<{ included: Set<RawPath>; covers(path: RawPath): boolean }> {
  const coverage: Coverage = JSON.parse(await store.message(snapshot));
  const [omitted, included] = [new Set(coverage.omitted), new Set(coverage.included)];
  return { included, covers: (path) => !included.has(path) && isWithinAny(path, omitted) };
}

/** Joins one file's changes wherever nobody else edited it in between. */
function joinAdjacent(chain: Change[]): Change[] {
  const joined: Change[] = [];
  for (const change of chain) {
    const last = joined.at(-1);
    if (last?.to === change.from) last.to = change.to;
    else joined.push({ ...change });
  }
  return joined.filter(({ from, to }) => from !== to);
}

function commitSide(store: ObjectStore, changes: Change[], side: "from" | "to"): Promise<string> {
  const files = changes.map((change) => ({ path: change.path, to: change[side] })).filter(({ to }) => to);
  return store.commitFiles(undefined, files);
}
