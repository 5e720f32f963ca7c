import { lstatSync, realpathSync, type Stats } from "node:fs";
import { isAbsolute, relative } from "node:path";

/** A relative path with one character for each byte, so that names which are not UTF-8 survive. */
export type RawPath = string;

export function toRaw(text: string): RawPath {
  return Buffer.from(text).toString("latin1");
}

export function toText(path: RawPath): string {
  return Buffer.from(path, "latin1").toString();
}

export function locate(root: string, path: RawPath): Buffer {
  return Buffer.from(`${toRaw(root)}/${path}`, "latin1");
}

/** The path of `absolute` below `root`, if it lies there. */
export function below(root: string, absolute: string): RawPath | undefined {
  const path = relative(root, absolute);
  return path === "" || path.split("/")[0] === ".." || isAbsolute(path) ? undefined : toRaw(path);
}

export function splitRecords(output: Buffer): string[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

export function joinRecords(records: string[]): Buffer {
  return Buffer.from(records.map((record) => `${record}\0`).join(""), "latin1");
}

/** The folders that hold `path`, outermost first. */
export function parents(path: RawPath): RawPath[] {
  return [...path.matchAll(/\//g)].map((slash) => path.slice(0, slash.index));
}

export function isWithinAny(path: RawPath, places: ReadonlySet<RawPath>): boolean {
  return places.has(path) || parents(path).some((parent) => places.has(parent));
}

export function statAt(root: string, path: RawPath): Stats | undefined {
  try {
    return lstatSync(locate(root, path), { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Like `statAt`, but a path is absent if a symbolic link leads to it or the disk spells it in another case. */
export function statExactly(root: string, path: RawPath): Stats | undefined {
  if (!parents(path).every((parent) => statAt(root, parent)?.isDirectory())) return undefined;
  const stats = statAt(root, path);
  if (!stats?.isFile()) return stats;
  const place = locate(root, path);
  return realpathSync.native(place, "buffer").equals(place) ? stats : undefined;
}
