import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { isWithin } from "../paths.ts";
import { repositoryOf } from "../repository.ts";
import { type EnclosureRequest, privateFolder } from "./enclosure.ts";
import type { View } from "./view.ts";

/** Hooks and monitors are programs that the repository names, and this runs outside the sandbox. */
const GIT = "git -c core.fsmonitor=false -c core.hooksPath=/dev/null -c core.splitIndex=false";
const LIST_UNSEEN = `${GIT} ls-files -z -- :/ ':!.'; [ $# = 0 ] || ${GIT} --literal-pathspecs ls-files -z -- "$@"`;
const SKIP_UNSEEN = `{ ${LIST_UNSEEN}; } | ${GIT} update-index -z --skip-worktree --stdin`;

/**
 * Git would report hidden files, and those outside the workspace, as deleted, and a plain `git diff` would print them.
 * This makes a copy of the index that tells it to skip them, for the caller to remove.
 */
export async function visibleIndex(
  request: EnclosureRequest,
  view: View,
): Promise<{ path: string; copy: string } | undefined> {
  const { root, project, stateHome, env, signal } = request;
  const repository = repositoryOf(root);
  // A checkout's git knows no such files.
  if (!repository || root !== project) return undefined;
  const hidden = view.entries().flatMap(([path, sight]) => (sight === "hide" && isWithin(path, root) ? path : []));
  if (repository.top === root && hidden.length === 0) return undefined;
  const path = join(repository.gitDir, "index");
  if (!existsSync(path) || view.sightOf(path) !== "read") return undefined;
  const copy = join(privateFolder(stateHome, "indexes"), randomUUID());
  try {
    // Git tells by the index's own time which entries it cannot trust.
    await cp(path, copy, { preserveTimestamps: true });
    await promisify(execFile)("/bin/sh", ["-c", SKIP_UNSEEN, "sh", ...hidden], {
      cwd: root,
      env: { PATH: "/usr/bin:/bin:/usr/local/bin", HOME: env.HOME, GIT_INDEX_FILE: copy },
      signal,
    });
    return { path, copy };
  } catch {
    // Commands still work with the real index, and say more about a broken repository than this could.
    await rm(copy, { force: true });
    return undefined;
  }
}
