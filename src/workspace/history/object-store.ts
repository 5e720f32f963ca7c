import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type GitCall, type GitResult, git } from "./git.ts";
import { joinRecords, type RawPath, splitRecords } from "./raw-path.ts";

/** A file's git mode and blob id, or null where there is no file. */
export type Version = `${string} ${string}` | null;

export interface Change {
  path: RawPath;
  from: Version;
  to: Version;
}

export const MODE = { file: "100644", executable: "100755", link: "120000" };

export function modeOf(version: string): string {
  return version.slice(0, 6);
}

export function blobOf(version: string): string {
  return version.slice(7);
}

type StoreCall = Omit<GitCall, "cwd" | "env"> & { index?: string; root?: string };

const NO_BLOB = "0".repeat(40);

// A fixed author and date give equal content an equal id, so a repeated step returns the same commit.
const AUTHOR = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Teamloom"],
    [`GIT_${role}_EMAIL`, "teamloom@localhost"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

/** Lays out an empty git directory whose attributes outrank every .gitattributes and turn off all conversion. */
export async function layOutRepository(path: string): Promise<void> {
  for (const folder of ["objects/info", "refs", "info"]) await mkdir(join(path, folder), { recursive: true });
  await writeFile(join(path, "info/attributes"), "* -text -filter -ident !eol !working-tree-encoding !diff\n");
  await writeFile(join(path, "HEAD"), "ref: refs/heads/none\n");
}

/** One project's private git repository, as one of its trees uses it. What a tree stores stays until it releases it. */
export class ObjectStore {
  readonly path: string;
  readonly repository: string;
  readonly #scratch: string;
  readonly #refs: string;

  constructor(path: string, holder: string) {
    this.path = path;
    this.repository = join(path, "git");
    this.#scratch = join(path, "scratch");
    this.#refs = join(this.repository, "refs", holder);
  }

  /** Runs `work` while no other caller, in any process, uses the store. */
  async exclusively<T>(work: () => Promise<T>): Promise<T> {
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    // SQLite is here for its file lock, which the kernel frees when the holder dies.
    const { default: Database } = await import("better-sqlite3");
    const lock = new Database(join(this.path, "lock"), { timeout: 0 });
    try {
      while (!tryLock(lock)) await sleep(20);
      await mkdir(this.#scratch, { recursive: true });
      if (!existsSync(this.repository)) {
        const draft = this.scratchPath();
        await layOutRepository(draft);
        await rename(draft, this.repository);
      }
      return await work();
    } finally {
      await rm(this.#scratch, { recursive: true, force: true, maxRetries: 3 }).finally(() => lock.close());
    }
  }

  /** A new name that lasts until the lock is released. Git works only on these, so it never meets a stale lock. */
  scratchPath(): string {
    return join(this.#scratch, randomUUID());
  }

  run(args: string[], call: StoreCall): Promise<GitResult> {
    const root = call.root ?? this.#scratch;
    const index = call.index ?? this.scratchPath();
    const env = { ...AUTHOR, GIT_DIR: this.repository, GIT_WORK_TREE: root, GIT_INDEX_FILE: index };
    return git(args, { ...call, cwd: root, env });
  }

  async git(args: string[], call: StoreCall = {}): Promise<Buffer> {
    return (await this.run(args, call)).output;
  }

  async commitIndex(index: string, message: string, parent?: string): Promise<string> {
    const tree = (await this.git(["write-tree"], { index })).toString().trim();
    const commit = await this.git(["commit-tree", tree, ...(parent ? ["-p", parent] : [])], { input: message });
    return this.#hold(commit);
  }

  /** Commits `base`, or nothing, with the given files replaced. */
  async commitFiles(
    base: string | undefined,
    files: Pick<Change, "path" | "to">[],
    message = "Starting point",
  ): Promise<string> {
    const index = this.scratchPath();
    if (base) await this.git(["read-tree", base], { index });
    const input = joinRecords(files.map(({ path, to }) => `${to ?? `0 ${NO_BLOB}`}\t${path}`));
    await this.git(["update-index", "-z", "--index-info"], { index, input });
    return this.commitIndex(index, message);
  }

  async message(commit: string): Promise<string> {
    const text = (await this.git(["cat-file", "commit", commit])).toString();
    return text.slice(text.indexOf("\n\n") + 2);
  }

  async paths(commit: string): Promise<RawPath[]> {
    return splitRecords(await this.git(["ls-tree", "-r", "-z", "--name-only", commit]));
  }

  async changes(from: string, to: string): Promise<Change[]> {
    const output = await this.git(["diff-tree", "-r", "-z", "--end-of-options", from, to]);
    const version = (mode = "", blob = ""): Version => (blob === NO_BLOB ? null : `${mode} ${blob}`);
    return [...output.toString("latin1").matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
      ([, fromMode, toMode, fromBlob, toBlob, path = ""]) => ({
        path,
        from: version(fromMode, fromBlob),
        to: version(toMode, toBlob),
      }),
    );
  }

  async read(version: Version): Promise<Buffer> {
    return version ? this.git(["cat-file", "blob", blobOf(version)]) : Buffer.alloc(0);
  }

  async write(mode: string, content: Buffer): Promise<Version> {
    const blob = await this.git(["hash-object", "-w", "--stdin"], { input: content });
    return `${mode} ${await this.#hold(blob)}`;
  }

  /** Writes a commit's files into the folder `root`, and returns an index that knows them. */
  async extract(commit: string, root: string): Promise<string> {
    const index = this.scratchPath();
    await mkdir(root, { recursive: true });
    await this.git(["read-tree", "--reset", "-u", commit], { index, root, config: { "checkout.workers": "0" } });
    return index;
  }

  /** Gives the git directory `target` a copy of one commit's objects, and of no others. */
  async copyCommit(commit: string, target: string): Promise<void> {
    await mkdir(join(target, "objects/pack"), { recursive: true });
    await this.git(["pack-objects", "--revs", "--window=0", join(target, "objects/pack/pack")], { input: commit });
  }

  /** Deletes the objects that no other tree holds. */
  async release(): Promise<void> {
    if (!existsSync(this.#refs)) return;
    await rm(this.#refs, { recursive: true });
    await this.git(["repack", "-a", "-d", "-n", "--window=0"]);
    await this.git(["prune"]);
  }

  /** Keeps the object whose id git printed. `update-ref` would leave a lock behind in a crash. */
  async #hold(printed: Buffer): Promise<string> {
    const [id, draft] = [printed.toString().trim(), this.scratchPath()];
    await writeFile(draft, printed, { flush: true });
    await mkdir(this.#refs, { recursive: true });
    await rename(draft, join(this.#refs, id));
    return id;
  }
}

function tryLock(lock: { exec(sql: string): unknown }): boolean {
  try {
    lock.exec("begin exclusive");
    return true;
  } catch (error) {
    if ((error as { code?: string }).code === "SQLITE_BUSY") return false;
    throw error;
  }
}
