import { createHash, randomBytes } from "node:crypto";
import { constants, type Stats } from "node:fs";
import { access, type FileHandle, lstat, mkdir, open, readlink, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { Refusal } from "../core/refusal.ts";
import type { Location } from "./paths.ts";

/** A file up to this size has a version, and can be edited or overwritten. */
export const MAX_FILE_BYTES = 32 * 2 ** 20;

/** On Linux an open file can say where it really is, and an open folder can stand in for its path. */
const HANDLES = process.platform === "linux" ? "/proc/self/fd" : undefined;

const REASONS: Record<string, string> = {
  ENOENT: "does not exist. Use glob to find a file",
  ENOTDIR: "has a file where its path needs a folder",
  EEXIST: "has a file where its path needs a folder",
  EACCES: "is closed to you by its file permissions",
  EPERM: "is closed to you by its file permissions",
  ELOOP: "has just become a symbolic link. Make the call again",
  ENAMETOOLONG: "is too long a name",
  ENOSPC: "cannot be written: the disk is full",
  EROFS: "is on a read-only file system",
};

/** The last change queued for each real path. */
const changes = new Map<string, Promise<unknown>>();

export function versionOf(content: Buffer): string {
  return createHash("sha256").update(content).digest("base64url").slice(0, 22);
}

/** What is at a location. Refuses anything but a file or a folder: a FIFO or a device may never answer. */
export async function inspect({ path, realPath }: Location): Promise<Stats> {
  const stats = await explained(path, lstat(realPath));
  if (stats.isFile() || stats.isDirectory()) return stats;
  throw new Refusal(`${path} is not a regular file or a folder.`);
}

/** Lends out the regular file at a location, open for reading. */
export async function withFile<T>(location: Location, use: (file: FileHandle, stats: Stats) => Promise<T>): Promise<T> {
  if ((await inspect(location)).isDirectory()) throw new Refusal(`${location.path} is a folder.`);
  const file = await explained(location.path, openExactly(location.realPath, constants.O_NONBLOCK));
  try {
    return await use(file, await file.stat());
  } finally {
    await file.close();
  }
}

/**
 * Replaces a file's content with what `change` makes of it, atomically and one change at a time. A missing file has no
 * content, and is created with its folders. Resolves to the new version.
 */
export function changeFile(location: Location, change: (content: Buffer | undefined) => Buffer): Promise<string> {
  const { path, realPath } = location;
  const apply = (): Promise<string> => explained(path, applyChange(location, change));
  const result = (changes.get(realPath) ?? Promise.resolve()).then(apply, apply);
  changes.set(realPath, result);
  return result.finally(() => changes.get(realPath) === result && changes.delete(realPath));
}

async function applyChange(location: Location, change: (content: Buffer | undefined) => Buffer): Promise<string> {
  const { path, realPath } = location;
  const before = await lstat(realPath).catch(() => undefined);
  if (before) {
    refuseIfTooLarge(path, before.size);
    // Renaming over a read-only file would succeed.
    await access(realPath, constants.W_OK);
  }
  const content = change(before && (await withFile(location, (file) => file.readFile())));
  refuseIfTooLarge(path, content.length);
  await inFolder(dirname(realPath), async (folder) => {
    const target = join(folder, basename(realPath));
    const draft = join(folder, `.teamloom-${randomBytes(6).toString("hex")}.tmp`);
    try {
      await writeDraft(draft, content, before);
      // The lock does not bind shell commands or the user's editor.
      const now = await lstat(target).catch(() => undefined);
      if (now?.ino !== before?.ino || now?.ctimeMs !== before?.ctimeMs || now?.size !== before?.size) {
        throw new Refusal(`${path} was changed by something else just now. Read it and try again.`);
      }
      await rename(draft, target);
    } finally {
      await rm(draft, { force: true });
    }
  });
  return versionOf(content);
}

export function refuseIfTooLarge(path: string, bytes: number): void {
  if (bytes > MAX_FILE_BYTES) {
    throw new Refusal(`The file tools change files of up to ${MAX_FILE_BYTES / 2 ** 20} MiB. Use bash for ${path}.`);
  }
}

async function writeDraft(path: string, content: Buffer, like: Stats | undefined): Promise<void> {
  const draft = await open(path, "wx", like ? 0o600 : 0o666);
  try {
    await draft.writeFile(content);
    if (like) {
      // Only root may give a file to another owner.
      await draft.chown(like.uid, like.gid).catch(() => {});
      await draft.chmod(like.mode);
    }
    await draft.sync();
  } finally {
    await draft.close();
  }
}

/** Creates a folder if need be, and lends out a path to it that no symlink can redirect meanwhile. */
async function inFolder(path: string, use: (folder: string) => Promise<void>): Promise<void> {
  const folder = await openExactly(path, constants.O_DIRECTORY).catch(async (error) => {
    if (error.code !== "ENOENT") throw error;
    await inFolder(dirname(path), async (parent) => {
      await mkdir(join(parent, basename(path)), { recursive: true });
    });
    return openExactly(path, constants.O_DIRECTORY);
  });
  try {
    await use(HANDLES ? `${HANDLES}/${folder.fd}` : path);
  } finally {
    await folder.close();
  }
}

/** Opens a real path, unless some part of it has become a symlink. */
async function openExactly(realPath: string, flags: number): Promise<FileHandle> {
  const file = await open(realPath, constants.O_RDONLY | constants.O_NOFOLLOW | flags);
  if (!HANDLES) return file;
  const opened = await readlink(`${HANDLES}/${file.fd}`);
  // A teammate's edit may have replaced the file since it was opened. A folder's name may differ in case.
  if ([realPath, `${realPath} (deleted)`].some((path) => path.toLowerCase() === opened.toLowerCase())) return file;
  await file.close();
  throw new Refusal(`${realPath} has just been moved. Make the call again.`);
}

/** Turns an error of the file system into a refusal that a model can act on. */
export async function explained<T>(path: string, operation: Promise<T>): Promise<T> {
  try {
    return await operation;
  } catch (error) {
    const reason = REASONS[(error as NodeJS.ErrnoException).code ?? ""];
    throw reason ? new Refusal(`${path} ${reason}.`) : error;
  }
}
