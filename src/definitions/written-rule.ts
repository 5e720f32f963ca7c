import { join } from "node:path";
import { type Effect, isInside, literalPath } from "../permissions/path-pattern.ts";
import type { Rule } from "../permissions/rule.ts";
import type { Origin } from "./origin.ts";
import { isFolder } from "./paths.ts";

/** The rule as texts that mean the same in any file: `/x` starts at the file's root, and becomes `//root/x`. */
export function anchored(rule: Rule, effect: Effect, { root, userHome }: Origin): string[] {
  const [pattern] = rule.paths;
  if (pattern?.anchor !== "slash" || !rule.specifier?.startsWith("/")) return [rule.text];
  const path = rule.text.slice(rule.text.indexOf("(") + 1, -1).trimStart();
  const rooted = `/${literalPath(root.replace(/\/$/, ""))}${path}`;
  if (effect === "grant") {
    // An absolute path with no wildcard grants that path alone, where a relative one grants the folder's contents too.
    const wholeFolder = rule.paths.length === 1 && pattern.rest.length === 0 && isFolder(join(root, pattern.folder));
    return [`${rule.name}(${rooted}${wholeFolder ? "/**" : ""})`];
  }
  // Whoever denies /home/me/.ssh means the absolute path.
  const looksAbsolute = [root, userHome].some((folder) => isInside(folder, `/${pattern.folder}`));
  return [rooted, ...(looksAbsolute ? [`/${path}`] : [])].map((specifier) => `${rule.name}(${specifier})`);
}
