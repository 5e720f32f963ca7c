import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { lineage, realPathOf } from "./paths.ts";

export interface Repository {
  /** The top of the checkout. */
  top: string;
  /** Holds this checkout's HEAD and index. */
  gitDir: string;
  /** Holds objects and refs. It differs from `gitDir` in a linked worktree. */
  commonDir: string;
}

/** The git repository that a folder lies in, found without running git. */
export function repositoryOf(folder: string): Repository | undefined {
  for (const top of lineage(folder)) {
    const gitDir = follow(top, ".git") ?? join(top, ".git");
    const commonDir = follow(gitDir, "commondir") ?? gitDir;
    if (existsSync(join(gitDir, "HEAD")) && existsSync(join(commonDir, "objects"))) {
      return { top, gitDir: realPathOf(gitDir), commonDir: realPathOf(commonDir) };
    }
  }
  return undefined;
}

/** Where one of git's pointer files leads. */
function follow(folder: string, name: string): string | undefined {
  const file = join(folder, name);
  if (!existsSync(file) || !statSync(file).isFile()) return undefined;
  return resolve(folder, readFileSync(file, "utf8").replace("gitdir: ", "").trim());
}
