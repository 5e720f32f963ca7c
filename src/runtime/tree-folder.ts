import { join } from "node:path";

/** The folder under `$TEAMLOOM_HOME` that holds a tree's long outputs and checkouts. */
export function treeFolder(stateHome: string, tree: string): string {
  return join(stateHome, "trees", tree);
}
