import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { readFile, readlink, writeFile } from "node:fs/promises";
import { blobOf, type Change, MODE, modeOf, type ObjectStore, type Version } from "./object-store.ts";
import { locate, parents, type RawPath, statAt, statExactly } from "./raw-path.ts";
import { MAX_FILE_BYTES } from "./survey.ts";

const LABELS = ["-L", "your checkout", "-L", "base", "-L", "the project"];
export const CONFLICT_MARKER = /^(<{7} your checkout|>{7} the project)\r?$/m;

/** `marked` is the text with conflict markers; other content has none. */
type Merged = { version: Version } | { marked: Version | undefined };

interface Conflict {
  change: Change;
  present: Version;
  marked?: Version;
}

/** What bringing changes into a folder would come to. */
export interface Plan {
  writes: Change[];
  conflicts: Conflict[];
  /** Paths that cannot be read, or have a folder, a file or a link in their way. */
  blocked: RawPath[];
}

export function refusedBy(plan: Plan): RawPath[] {
  return [...plan.conflicts.map(({ change }) => change.path), ...plan.blocked].sort();
}

/** The file or link at `path`; undefined if it is too large or unreadable. Links are never followed. */
export async function readVersion(
  root: string,
  path: RawPath,
): Promise<{ version: Version; content: Buffer } | undefined> {
  try {
    const stats = statExactly(root, path);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return { version: null, content: Buffer.alloc(0) };
    if (stats.size > MAX_FILE_BYTES) return undefined;
    const content = await (stats.isFile() ? readFile(locate(root, path)) : readlink(locate(root, path), "buffer"));
    const mode = stats.isSymbolicLink() ? MODE.link : stats.mode & 0o100 ? MODE.executable : MODE.file;
    const blob = createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
    return { version: `${mode} ${blob}`, content };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EACCES") return undefined;
    throw error;
  }
}

/** Merges `changes` with what `root` holds now, changing nothing. Several changes to one path apply in order. */
export async function planMerge(store: ObjectStore, root: string, changes: Change[]): Promise<Plan> {
  const plan: Plan = { writes: [], conflicts: [], blocked: [] };
  paths: for (const [path, steps] of byPath(changes)) {
    const file = await readVersion(root, path);
    if (!file) {
      plan.blocked.push(path);
      continue;
    }
    const present = file.version;
    if (present && present !== steps[0]?.from) await store.write(modeOf(present), file.content);
    let version = present;
    for (const change of steps) {
      const merged = await mergeFile(store, version, change);
      if ("marked" in merged) {
        plan.conflicts.push({ change, present, marked: merged.marked });
        continue paths;
      }
      version = merged.version;
    }
    if (version !== present) plan.writes.push({ path, from: present, to: version });
  }

  const leaving = new Set(plan.writes.filter(({ to }) => !to).map(({ path }) => path));
  const isClear = (path: RawPath, present: Version): boolean => {
    if (present || hasRoom(root, path, leaving)) return true;
    plan.blocked.push(path);
    return false;
  };
  plan.writes = plan.writes.filter(({ path, from }) => isClear(path, from));
  plan.conflicts = plan.conflicts.filter(({ change, present }) => isClear(change.path, present));
  return plan;
}

export function byPath(changes: Change[]): Map<RawPath, Change[]> {
  const groups = new Map<RawPath, Change[]>();
  for (const change of changes) groups.set(change.path, [...(groups.get(change.path) ?? []), change]);
  return groups;
}

/** Whether a new file fits at `path` once the files in `leaving` are deleted. */
export function hasRoom(root: string, path: RawPath, leaving: ReadonlySet<RawPath> = new Set()): boolean {
  for (const parent of parents(path)) {
    const stats = statAt(root, parent);
    if (!stats?.isDirectory()) return !stats || leaving.has(parent);
  }
  const empties = (place: RawPath): boolean => {
    if (!statAt(root, place)?.isDirectory()) return leaving.has(place);
    return readdirSync(locate(root, place), "latin1").every((name) => empties(`${place}/${name}`));
  };
  return !statAt(root, path) || empties(path);
}

async function mergeFile(store: ObjectStore, ours: Version, { from, to }: Change): Promise<Merged> {
  if (ours === from || ours === to) return { version: to };
  if ([ours, from, to].some((version) => version && modeOf(version) === MODE.link)) return { marked: undefined };
  const mode = modeOf((to && from && ours && modeOf(ours) === modeOf(from) ? to : (ours ?? to)) ?? MODE.file);
  if (ours && from && to) {
    if (blobOf(ours) === blobOf(from)) return { version: `${mode} ${blobOf(to)}` };
    if (blobOf(to) === blobOf(from) || blobOf(to) === blobOf(ours)) return { version: `${mode} ${blobOf(ours)}` };
  }

  const sides = await Promise.all([ours, from, to].map((version) => store.read(version)));
  if (sides.some((content) => content.includes(0))) return { marked: undefined };
  if (!ours || !from || !to) return { marked: await store.write(mode, betweenMarkers(sides[0], sides[2])) };
  const files = sides.map(() => store.scratchPath());
  await Promise.all(files.map((file, side) => writeFile(file, sides[side] ?? "")));
  const conflictCounts = Array.from({ length: 127 }, (_, count) => count + 1);
  const { output, code } = await store.run(["merge-file", "-p", ...LABELS, ...files], { answers: conflictCounts });
  const version = await store.write(mode, output);
  return code === 0 ? { version } : { marked: version };
}

function betweenMarkers(ours: Buffer | undefined, theirs: Buffer | undefined): Buffer {
  const lines = (side?: Buffer): string => side?.toString("latin1").replace(/[^\n]$/, "$&\n") ?? "";
  return Buffer.from(`<<<<<<< your checkout\n${lines(ours)}=======\n${lines(theirs)}>>>>>>> the project\n`, "latin1");
}
