import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { repositoryOf } from "../repository.ts";
import { type EnclosureRequest, privateFolder } from "./enclosure.ts";

/** Hooks and monitors are programs that the repository names, and this runs outside the sandbox. */
const GIT = "git -c core.fsmonitor=false -c core.hooksPath=/dev/null -c core.splitIndex=false";
const SKIP_THE_REST = `${GIT} ls-files -z -- :/ ':!.' | ${GIT} update-index -z --skip-worktree --stdin`;

/**
 * In a workspace that is a subfolder of a repository, git would report the files that the sandbox does not show as
 * deleted. This makes a copy of the index that tells it to skip them, for the caller to remove.
 */
export async function subfolderIndex(request: EnclosureRequest): Promise<{ path: string; copy: string } | undefined> {
  const { root, stateHome, env, signal } = request;
  const repository = repositoryOf(root);
  if (!repository || repository.top === root) return undefined;
  const path = join(repository.gitDir, "index");
  if (!existsSync(path)) return undefined;
  const copy = join(privateFolder(stateHome, "indexes"), randomUUID());
  try {
    // Git tells by the index's own time which entries it cannot trust.
    await cp(path, copy, { preserveTimestamps: true });
    await promisify(execFile)("/bin/sh", ["-c", SKIP_THE_REST], {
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
