import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import picomatch from "picomatch";
import { Refusal } from "../core/refusal.ts";

/** A path as it was named, made absolute, and where its symlinks lead. */
export interface Location {
  path: string;
  realPath: string;
}

const MAX_LINKS = 40;

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** A path and each folder above it, nearest first. */
export function lineage(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...lineage(dirname(path))];
}

/** Where a file is, or would be created: unlike `realpath`, this follows dangling links and allows missing parts. */
export function realPathOf(path: string, followed = { links: 0 }): string {
  try {
    return realpathSync.native(path);
  } catch {
    const entry = join(realPathOf(dirname(path), followed), basename(path));
    const target = linkTarget(entry);
    if (target === undefined) return entry;
    if (++followed.links > MAX_LINKS) throw new Refusal(`${path} is a loop of symbolic links.`);
    // Not `resolve`, which would cancel a `..` against a part that is itself a link.
    return realPathOf(isAbsolute(target) ? target : `${dirname(entry)}/${target}`, followed);
  }
}

/** What a symlink holds. Nothing for any other path. */
export function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** Tests whether a path, or a folder above it, matches one of a `Confinement`'s globs. */
export function coveredBy(globs: string[]): (path: string) => boolean {
  const matches = picomatch(globs, { dot: true });
  return (path) => globs.length > 0 && lineage(path).some((part) => matches(part));
}
