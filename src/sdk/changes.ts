import type { TreeState } from "../core/state.ts";
import type { OwnedTree } from "../runtime/owned-tree.ts";
import { hasHistory, historyOf, pruneCheckouts } from "../runtime/tree-history.ts";
import type { Diff } from "../workspace/history/diff.ts";
import type { Span } from "../workspace/history/spans.ts";

interface Changes {
  diff(): Promise<Diff>;
  undo(tree: OwnedTree): Promise<{ reverted: string[]; conflicts: string[] }>;
  /** The paths of checkouts that hold work. */
  unmerged(): Promise<string[]>;
  /** Frees its snapshots. */
  erase(): Promise<void>;
}

/** What a tree has done to its workspace, from its snapshots. */
export function changesOf(stateHome: string, id: string, cwd: string | null, spans: TreeState["spans"]): Changes {
  if (cwd === null || !hasHistory(stateHome, id)) {
    return {
      diff: async () => ({ patch: "", exactPatch: new Uint8Array(), files: [] }),
      undo: async () => ({ reverted: [], conflicts: [] }),
      unmerged: async () => [],
      erase: async () => {},
    };
  }
  const history = historyOf(stateHome, id, cwd);
  // A run that is under way, or was killed, has no closing snapshot.
  const closed = (): Promise<Span[]> =>
    Promise.all(
      spans.map(async ({ before, after }) => ({ before, after: after ?? (await history.snapshotAsLeft(before)) })),
    );
  return {
    diff: async () => history.diff(await closed()),
    async undo(tree) {
      const all = await closed();
      const commit = spans.at(-1)?.after ? undefined : all.at(-1)?.after;
      if (commit) tree.append([{ type: "workspace.snapshot", edge: "after", commit }]);
      await tree.committed();
      const { reverted, conflicts } = await history.undo(all);
      return { reverted, conflicts };
    },
    unmerged: () => pruneCheckouts(history),
    erase: () => history.erase(),
  };
}
