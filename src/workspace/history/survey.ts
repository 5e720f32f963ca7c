import { accessSync, constants } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { type IgnoreRules, literalPattern } from "./ignore-rules.ts";
import type { ObjectStore } from "./object-store.ts";
import { isWithinAny, locate, type RawPath, splitRecords, statAt, statExactly, toRaw, toText } from "./raw-path.ts";

const MB = 2 ** 20;
const MAX_FILES = 250_000;
export const MAX_FILE_BYTES = 100 * MB;
const LIMITS = {
  tracked: { file: MAX_FILE_BYTES, total: 4096 * MB },
  untracked: { file: 20 * MB, total: 512 * MB },
};

export interface Folder {
  root: string;
  /** The rules of the root, and of each repository nested in it. */
  rules(folder: string): Promise<IgnoreRules>;
  /** Places whose untracked content is never looked at. */
  hidden: RawPath[];
  /** Files to take even if they are ignored. */
  included: RawPath[];
}

export interface Survey {
  files: RawPath[];
  ignored: RawPath[];
  /** Not ignored, but too large or unreadable. */
  skipped: RawPath[];
  repositories: RawPath[];
}

/** Sorts a folder's content into what a snapshot holds and what it leaves out. */
export async function survey(store: ObjectStore, folder: Folder): Promise<Survey> {
  const found: Survey = { files: [], ignored: [], skipped: [], repositories: [] };
  const hidden = new Set(folder.hidden);
  const listed = new Set<RawPath>();
  const tracked = new Set(folder.included);

  // Git does not look into nested repositories, so each is listed on its own.
  const prefixes = [""];
  for (const prefix of prefixes) {
    const root = join(folder.root, toText(prefix));
    const rules = await folder.rules(root);
    for (const path of rules.tracked) tracked.add(prefix + path);
    const patterns = [...rules.patterns, ...(prefix ? [] : folder.hidden.map(literalPattern))];
    const { records, unreadable } = await status(store, root, patterns);
    for (const path of unreadable) found.skipped.push(prefix + path);
    for (const record of records) {
      const path = prefix + record.slice(3).replace(/\/$/, "");
      if (isWithinAny(path, hidden)) continue;
      if (record.startsWith("!")) found.ignored.push(path);
      else if (!record.endsWith("/")) listed.add(path);
      else if (toRaw(toText(path)) !== path) found.skipped.push(path);
      else {
        found.repositories.push(path);
        prefixes.push(`${path}/`);
      }
    }
  }

  const candidates = new Set([...listed, ...tracked]);
  if (candidates.size > MAX_FILES) throw tooLarge(folder, `more than ${MAX_FILES} files`);
  const totals = { tracked: 0, untracked: 0 };
  for (const [position, path] of [...candidates].sort().entries()) {
    if (position % 1000 === 999) await breathe();
    const kind = tracked.has(path) ? "tracked" : "untracked";
    const size = sizeOf(folder.root, path, listed.has(path));
    if (size === undefined) continue;
    if (size > LIMITS[kind].file) {
      found.skipped.push(path);
      continue;
    }
    found.files.push(path);
    totals[kind] += size;
    if (totals[kind] > LIMITS[kind].total) {
      throw tooLarge(folder, `more than ${LIMITS[kind].total / MB} MB of ${kind} files`);
    }
  }
  return found;
}

/** Against an empty index, `git status` names every file and every ignored place in one walk. */
async function status(
  store: ObjectStore,
  root: string,
  patterns: string[],
): Promise<{ records: string[]; unreadable: RawPath[] }> {
  const excludes = store.scratchPath();
  await writeFile(excludes, patterns.join("\n"), "latin1");
  const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching"];
  const { output, warnings } = await store.run(args, { root, config: { "core.excludesFile": excludes } });
  const closed = warnings.toString("latin1").matchAll(/could not open directory '(.*?)\/': /gs);
  return { records: splitRecords(output), unreadable: [...closed].map(([, path = ""]) => path) };
}

/** Undefined where there is no file or link, and infinite where it cannot be read. */
function sizeOf(root: string, path: RawPath, walkedTo: boolean): number | undefined {
  try {
    const stats = walkedTo ? statAt(root, path) : statExactly(root, path);
    if (stats?.isFile()) accessSync(locate(root, path), constants.R_OK);
    return stats?.isFile() || stats?.isSymbolicLink() ? stats.size : undefined;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

function tooLarge(folder: Folder, what: string): Error {
  return new Error(`${folder.root} is too large to snapshot: it holds ${what}. List what is not source in .gitignore.`);
}
