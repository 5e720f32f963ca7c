import type { Policy } from "../core/config.ts";
import type { Caller } from "./access.ts";
import { isInside, matchesPath, namesBelow, type PathPattern, startsOf } from "./path-pattern.ts";
import type { Rule } from "./rule.ts";

/** Whoever can write these can run code outside the sandbox, or widen the next run's rights. */
export const PROTECTED_NAMES = [".git", ".claude", ".a3s", ".teamloom", ".mcp.json"];

/** The folders that count as the workspace. */
export function workspaceFolders(policy: Policy, { root }: Caller): string[] {
  return root === null ? policy.directories : [root, ...policy.directories];
}

/** The folders that can be read without a rule. */
export function readableFolders(policy: Policy, caller: Caller): string[] {
  return [...workspaceFolders(policy, caller), ...caller.readable, ...(caller.project ? [caller.project] : [])];
}

/** Whether a path belongs to Teamloom's own state. A worktree kept there does not. */
function isState(path: string, { root, stateHome }: Caller): boolean {
  const inOwnWorktree = root !== null && root !== stateHome && isInside(stateHome, root) && isInside(root, path);
  return !inOwnWorktree && isInside(stateHome.toLowerCase(), path.toLowerCase());
}

export function isHiddenState(path: string, caller: Caller): boolean {
  return isState(path, caller) && !caller.readable.some((folder) => isInside(folder, path));
}

export function isProtected(path: string, caller: Caller): boolean {
  // Only names below the root count, since a workspace may itself lie in `.claude/worktrees`.
  const [below] = [caller.root, caller.project].flatMap((top) =>
    top && isInside(top, path) ? [namesBelow(top, path)] : [],
  );
  return isState(path, caller) || (below ?? path.split("/")).some(isProtectedName);
}

function isProtectedName(name: string): boolean {
  return PROTECTED_NAMES.includes(name.toLowerCase());
}

/** Whether a rule grants a protected path by naming it. `Edit(.claude/**)` does; `Edit` and `Edit(**)` do not. */
export function grantsProtected(rule: Rule, path: string, caller: Caller): boolean {
  const namesIt = (pattern: PathPattern): boolean =>
    pattern.rest.some(isProtectedName) ||
    startsOf(pattern, "grant", caller).some((start) => isProtected(start, caller));
  return rule.paths.some((pattern) => matchesPath(pattern, path, "grant", caller) && namesIt(pattern));
}
