import { existsSync } from "node:fs";
import { join } from "node:path";
import { History } from "../workspace/history/history.ts";
import { treeFolder } from "./tree-folder.ts";

export function historyOf(stateHome: string, tree: string, project: string): History {
  return new History({ project, stateHome, directory: join(treeFolder(stateHome, tree), "history") });
}

/** Whether a tree has ever taken a snapshot or made a checkout. */
export function hasHistory(stateHome: string, tree: string): boolean {
  return existsSync(join(treeFolder(stateHome, tree), "history"));
}

/** Deletes the checkouts that hold no unmerged work, and gives the paths of the others. */
export async function pruneCheckouts(history: History): Promise<string[]> {
  const kept: string[] = [];
  for (const { name, path } of await history.kept()) if (!(await history.remove(name))) kept.push(path);
  return kept;
}
