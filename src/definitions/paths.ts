import { lstatSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";

/** Where a path's symlinks lead, or the path itself if they lead nowhere. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

/** A path as a file writes it: absolute, under `~`, or relative to `base`. */
export function resolveWritten(path: string, base: string, userHome: string): string {
  return /^~(\/|$)/.test(path) ? join(userHome, path.slice(1)) : resolve(base, path);
}

export function isFolder(path: string): boolean {
  return statsOf(path)?.isDirectory() ?? false;
}

export function isFile(path: string): boolean {
  return statsOf(path)?.isFile() ?? false;
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A broken link, or a file in a closed folder, counts as there: reading it then says what is wrong. */
export function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EACCES";
  }
}
