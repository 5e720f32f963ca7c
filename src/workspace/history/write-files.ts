import { chmod, copyFile, mkdir, open, readdir, readlink, rename, rm, rmdir, symlink } from "node:fs/promises";
import { posix } from "node:path";
import { type Change, MODE, modeOf, type ObjectStore } from "./object-store.ts";
import { locate, parents, type RawPath, statAt, statExactly, toText } from "./raw-path.ts";
import { hasRoom, planMerge, readVersion } from "./three-way.ts";

/** Carries out planned writes, each atomically. Throws at a file that has changed since the plan. */
export async function writeFiles(store: ObjectStore, root: string, writes: Change[]): Promise<void> {
  const arriving = writes.filter(({ to }) => to);
  const staging = store.scratchPath();
  await store.extract(await store.commitFiles(undefined, arriving), staging);

  for (const { path, from, to } of [...writes.filter(({ to }) => !to), ...arriving]) {
    if ((await readVersion(root, path))?.version !== from || (!from && !hasRoom(root, path))) {
      throw new Error(`${toText(path)} changed while Teamloom was writing to it. Try again.`);
    }
    if (to) await place(locate(staging, path), root, path, modeOf(to));
    else await erase(root, path);
  }
}

/** Takes back whichever of `writes` were made, keeping any edit made since. */
export async function rollBack(store: ObjectStore, root: string, writes: Change[]): Promise<void> {
  for (const draft of new Set(writes.map(({ path }) => draftOf(path)))) {
    if (statExactly(root, draft)) await erase(root, draft);
  }
  const inverse = writes.map(({ path, from, to }) => ({ path, from: to, to: from }));
  await writeFiles(store, root, (await planMerge(store, root, inverse)).writes);
}

function draftOf(path: RawPath): RawPath {
  return posix.join(posix.dirname(path), ".teamloom-draft");
}

async function place(source: Buffer, root: string, path: RawPath, mode: string): Promise<void> {
  const draft = locate(root, draftOf(path));
  await mkdir(locate(root, posix.dirname(path)), { recursive: true });
  await rm(draft, { force: true });
  if (mode === MODE.link) await symlink(await readlink(source, "buffer"), draft);
  else {
    await copyFile(source, draft);
    const old = statAt(root, path);
    // Git records only whether a file is executable; a private file must stay private.
    if (old?.isFile()) {
      await chmod(draft, (old.mode & 0o666) | (mode === MODE.executable ? (old.mode & 0o444) >> 2 : 0));
    }
    const file = await open(draft);
    await file.sync().finally(() => file.close());
  }
  if (statAt(root, path)?.isDirectory()) await eraseEmptyFolder(root, path);
  await rename(draft, locate(root, path));
}

async function eraseEmptyFolder(root: string, path: RawPath): Promise<void> {
  for (const name of await readdir(locate(root, path), "latin1")) await eraseEmptyFolder(root, `${path}/${name}`);
  await rmdir(locate(root, path));
}

async function erase(root: string, path: RawPath): Promise<void> {
  await rm(locate(root, path));
  try {
    for (const parent of parents(path).reverse()) await rmdir(locate(root, parent));
  } catch {
    // The first folder that still holds something ends the pruning.
  }
}
