import { existsSync } from "node:fs";
import { link, rename } from "node:fs/promises";
import type { ObjectStore } from "./object-store.ts";
import { joinRecords, splitRecords } from "./raw-path.ts";
import { type Folder, type Survey, survey } from "./survey.ts";

const ATTEMPTS = 3;
/** Git's bulk import compares each object with all before it, so a large one goes in batches. */
const PACK_FILES = 5000;
const MAX_LOOSE_FILES = 100;

interface CaptureOptions {
  /** An index that spares reading unchanged files. */
  cache: string;
  message(found: Survey): string;
  parent?: string;
}

/** Commits a folder's files. */
export async function capture(
  store: ObjectStore,
  folder: Folder,
  { cache, message, parent }: CaptureOptions,
): Promise<Survey & { commit: string }> {
  for (let attempt = 1; ; attempt++) {
    const found = await survey(store, folder);
    const index = store.scratchPath();
    try {
      // A link keeps the index's time, by which git spots files changed in the same second.
      if (attempt < ATTEMPTS && existsSync(cache)) await link(cache, index);
      await updateIndex(store, folder.root, index, found.files);
    } catch (error) {
      // A file may vanish while git reads it. The last attempt also does without the cache.
      if (attempt < ATTEMPTS) continue;
      throw error;
    }
    // The cache comes last, so that it never names an object which no commit holds.
    const commit = await store.commitIndex(index, message(found), parent);
    if (existsSync(index)) await rename(index, cache);
    return { ...found, commit };
  }
}

async function updateIndex(store: ObjectStore, root: string, index: string, files: string[]): Promise<void> {
  const update = async (flags: string[], paths: string[], config = {}): Promise<void> => {
    if (paths.length === 0) return;
    await store.git(["update-index", ...flags, "-z", "--stdin"], { root, index, config, input: joinRecords(paths) });
  };
  const wanted = new Set(files);
  const known = new Set(splitRecords(await store.git(["ls-files", "-z"], { index })));
  const gone = [...known].filter((path) => !wanted.has(path));
  const kept = files.filter((path) => known.has(path));
  const fresh = files.filter((path) => !known.has(path));

  await update(["--force-remove"], gone);
  await update(["--remove"], kept, { "core.fsyncMethod": "batch" });
  // Files over this threshold are streamed into one pack instead of a file each.
  const packed = fresh.length > MAX_LOOSE_FILES ? { "core.bigFileThreshold": "0" } : {};
  for (let start = 0; start < fresh.length; start += PACK_FILES) {
    await update(["--add", "--remove"], fresh.slice(start, start + PACK_FILES), packed);
  }
}
