import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import picomatch from "picomatch";
import { PROTECTED_NAMES } from "../../permissions/places.ts";
import { isWithin } from "../paths.ts";

/** Packages ship agent files too, and their managers must be able to replace them. */
const PACKAGE_FOLDERS = ["node_modules", ".venv", "venv"];

/** The one path that a glob names, with or without all that is under it. Nothing if it has other wildcards. */
export function literalOf(glob: string): string | undefined {
  const { base, rest } = split(glob);
  return rest.length === 0 ? base : undefined;
}

/** The plain folder that a glob starts with, and its other parts. */
function split(glob: string): { base: string; rest: string[] } {
  const parts = withoutContent(glob).split("/");
  const wild = parts.findIndex((part) => /[*?[{(]/.test(part.replace(/\\./gs, "")));
  const rest = wild < 0 ? [] : parts.splice(wild);
  return { base: parts.join("/").replace(/\\(.)/gs, "$1") || "/", rest };
}

/** A folder that matches covers all that is in it. */
function withoutContent(glob: string): string {
  return glob.replace(/(\/\*\*)+$/, "");
}

/**
 * The topmost existing paths that match, since a sandbox takes paths and not globs. A glob that starts outside
 * whatever `isVisible` is looked for only in the `folders` under it.
 */
export async function findMatches(
  globs: string[],
  folders: string[],
  isVisible: (path: string) => boolean,
  signal: AbortSignal,
): Promise<string[]> {
  const found = globs.flatMap((glob) => literalOf(glob) ?? []).filter(existsSync);
  const wild = globs.filter((glob) => literalOf(glob) === undefined);
  const matches = picomatch(wild.map(withoutContent), { dot: true });
  const depths = new Map<string, number>();
  for (const glob of wild) {
    const { base, rest } = split(glob);
    const depth = rest.join().includes("**") ? Number.POSITIVE_INFINITY : rest.length;
    for (const start of isVisible(base) ? [base] : folders.filter((folder) => isWithin(folder, base))) {
      depths.set(start, Math.max(depth, depths.get(start) ?? 0));
    }
  }

  async function walk(folder: string, depth: number): Promise<void> {
    signal.throwIfAborted();
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    const below = entries.flatMap((entry) => {
      const path = join(folder, entry.name);
      if (matches(path)) found.push(path);
      else if (entry.isDirectory() && depth > 1) return walk(path, depth - 1);
      return [];
    });
    await Promise.all(below);
  }
  await Promise.all([...depths].map(([start, depth]) => walk(start, depth)));
  return [...new Set(found)];
}

/** What has a protected name under `folder`, such as the `.git` of a nested repository. */
export async function findProtected(folder: string, stateHome: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const found = entries.map((entry) => {
    const path = join(folder, entry.name);
    if (path === stateHome || PACKAGE_FOLDERS.includes(entry.name)) return [];
    if (PROTECTED_NAMES.includes(entry.name)) return [path];
    return entry.isDirectory() ? findProtected(path, stateHome) : [];
  });
  return (await Promise.all(found)).flat();
}
