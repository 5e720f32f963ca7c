import { posix } from "node:path";
import type { Policy } from "../core/config.ts";
import type { Caller, Confinement } from "./access.ts";
import { modeOf, rulesAbout } from "./call.ts";
import { isInside, literalPath, namesBelow, type PathPattern, startsOf } from "./path-pattern.ts";
import { grantsProtected, PROTECTED_NAMES, readableFolders, workspaceFolders } from "./places.ts";
import type { Rule } from "./rule.ts";
import { rulesOf } from "./rule-list.ts";

/** The policy and the role's deny rules, in the terms of the sandbox and the search tools. */
export function confinementOf(policy: Policy, caller: Caller): Confinement {
  const { role, root } = caller;
  const mode = modeOf(policy, caller);
  const bypass = mode === "bypassPermissions";
  const allow = rulesOf(policy.allow, "grant");
  const edits = rulesAbout(allow, "edit", { effect: "grant" });
  const reads = rulesAbout(allow, "read", { effect: "grant" });

  const beyond = (folders: string[]): string[] => [...new Set(folders)].filter((folder) => !isInside(root, folder));
  const writable = beyond([...workspaceFolders(policy, caller), ...grantedFolders(edits, caller)]);
  const readable = beyond([...readableFolders(policy, caller), ...grantedFolders(reads, caller)]).filter(
    (folder) => !writable.includes(folder),
  );
  const changeable = root === null ? writable : [root, ...writable];
  const guarded = changeable.flatMap((folder) => PROTECTED_NAMES.map((name) => posix.join(folder, name)));
  if (changeable.some((folder) => isInside(folder, caller.stateHome)) && !isInside(caller.stateHome, root ?? "/")) {
    guarded.push(caller.stateHome);
  }

  // A command or a search cannot stop to ask, so for them a path's `ask` rule is a deny rule.
  const restrictions = rulesOf(
    [...policy.deny, ...(bypass ? [] : policy.ask), ...role.disallowedTools, ...(role.permissions?.deny ?? [])],
    "restrict",
  );
  const globs = (tool: string): string[] => {
    const patterns = rulesAbout(restrictions, tool, { effect: "restrict" }).flatMap((rule) => rule.paths);
    return [...new Set(patterns.flatMap((pattern) => globsOf(pattern, [...readable, ...writable], caller)))];
  };
  const isGranted = (path: string): boolean => edits.some((rule) => grantsProtected(rule, path, caller));
  const protects = (path: string): boolean => !bypass && !(isGranted(path) && isGranted(`${path}/*/*`));
  return {
    readOnly: caller.readOnly !== undefined || mode === "plan",
    readable,
    writable,
    protectedPaths: [...new Set(guarded)].filter(protects),
    protects,
    frozen: globs("edit"),
    hidden: [...globs("read"), ...(bypass ? [] : stateGlobs(caller))],
  };
}

/** The folders that rules such as `Read(//data/**)` grant whole. A narrower pattern opens nothing to the shell. */
function grantedFolders(rules: Rule[], caller: Caller): string[] {
  return rules
    .flatMap((rule) => rule.paths)
    .filter(({ anchor, rest }) => (rest.length === 0 ? anchor !== "absolute" : rest.every((name) => name === "**")))
    .flatMap((pattern) => startsOf(pattern, "grant", caller));
}

/** Globs for what a restricting pattern matches, and all under it. */
function globsOf(pattern: PathPattern, granted: string[], caller: Caller): string[] {
  const floats = pattern.anchor === "none";
  const rest = [...(floats ? ["**"] : []), ...pattern.rest].map((name) =>
    name.replace(/\\.|\[[^\]]+\]|[(){}!+@|"]/gs, (token) =>
      token.length > 1 ? token.replace("[!", "[^") : `\\${token}`,
    ),
  );
  const names = rest.filter((name, at) => name !== "**" || rest[at - 1] !== "**");
  if (names.at(-1) === "**") names.pop();
  return [...startsOf(pattern, "restrict", caller), ...(floats ? granted : [])]
    .map((start) => posix.join(literalPath(start), ...names))
    .flatMap((glob) => [glob, posix.join(glob, "**")]);
}

/** Globs for all of the state folder but the ways down to the caller's worktree and readable folders. */
function stateGlobs({ root, readable, stateHome }: Caller): string[] {
  const ways = [root ?? "/", ...readable]
    .map((folder) => namesBelow(stateHome, folder))
    .filter((way) => way !== undefined);
  const hideBeside = (folder: string, kept: string[][]): string[] => {
    if (kept.length === 0) return [folder, `${folder}/**`];
    if (kept.some((way) => way.length === 0)) return [];
    const names = [...new Set(kept.map(([name = ""]) => name))];
    // The extglob `!(name)` would also spare names that merely start with `name`.
    const others = `${folder}/(?!(?:${names.map((name) => name.replace(/[^\w-]/g, "\\$&")).join("|")})(?![^/]))*`;
    const below = (name: string): string[][] => kept.filter((way) => way[0] === name).map((way) => way.slice(1));
    return [
      others,
      `${others}/**`,
      ...names.flatMap((name) => hideBeside(`${folder}/${literalPath(name)}`, below(name))),
    ];
  };
  return hideBeside(literalPath(stateHome), ways);
}
