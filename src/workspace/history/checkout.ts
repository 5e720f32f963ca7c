import { createHash } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { link, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import picomatch from "picomatch";
import { capture } from "./capture.ts";
import { dependenciesAmong, provideDependency, readableDependency } from "./dependencies.ts";
import { literalPattern } from "./ignore-rules.ts";
import type { CheckoutRecord, Ledger } from "./ledger.ts";
import { layOutRepository } from "./object-store.ts";
import { isWithinAny, locate, type RawPath, statExactly, toText } from "./raw-path.ts";
import type { Survey } from "./survey.ts";
import { planMerge, readVersion, refusedBy } from "./three-way.ts";
import { writeFiles } from "./write-files.ts";

export interface CheckoutOptions {
  /** Sealed commits of unmerged work to start from, as a review does. */
  including?: string[];
  /** Copy dependency folders instead of linking to them. Needed where no sandbox keeps `readable` read-only. */
  copyDependencies?: boolean;
  /** Globs of the project's paths that the agent may not read. */
  hidden?: string[];
}

/** The project as it is now. */
export interface Origin {
  project: string;
  commit: string;
  ignored: RawPath[];
  patterns: string[];
}

/** An isolated copy of the project. Its files are in `path`; beside it is a git directory for the agent's own use. */
export class Checkout {
  readonly ledger: Ledger;
  readonly record: CheckoutRecord;
  readonly path: string;
  readonly #home: string;
  readonly #view: string;
  readonly #cache: string;

  constructor(ledger: Ledger, record: CheckoutRecord) {
    this.ledger = ledger;
    this.record = record;
    this.#home = homeOf(ledger, record.name);
    this.path = join(this.#home, "files");
    this.#view = join(this.#home, "git");
    this.#cache = join(this.#home, "index");
  }

  /** Makes a checkout. It is recorded last, so a half-made one is simply made again. */
  static async create(ledger: Ledger, name: string, origin: Origin, options: CheckoutOptions): Promise<Checkout> {
    const checkout = new Checkout(ledger, {
      name,
      base: origin.commit,
      patterns: origin.patterns,
      denied: { project: origin.project, globs: options.hidden ?? [] },
      dependencies: dependenciesAmong(origin.ignored),
      included: [],
      unresolved: [],
      contested: [],
      merged: [],
    });
    const { record, path } = checkout;
    await Checkout.erase(ledger, name);
    await mkdir(path, { recursive: true });
    const index = await ledger.store.extract(origin.commit, path);
    if (existsSync(index)) await rename(index, checkout.#cache);
    for (const sealed of options.including ?? []) await checkout.#takeIn(sealed);
    for (const folder of record.dependencies) {
      await provideDependency(origin.project, path, folder, options.copyDependencies ?? false);
    }
    await checkout.showBase();
    await writeFile(join(path, ".git"), checkout.#pointer());
    ledger.state.checkouts.push(record);
    await ledger.save();
    return checkout;
  }

  static erase(ledger: Ledger, name: string): Promise<void> {
    return rm(homeOf(ledger, name), { recursive: true, force: true, maxRetries: 3 });
  }

  async readable(project: string): Promise<string[]> {
    const folders = await Promise.all(this.record.dependencies.map((path) => readableDependency(project, path)));
    return [this.#view, ...folders.flat()];
  }

  /** The files that a seal would leave out because one of these places is itself ignored. */
  async ignoredAt(places: RawPath[]): Promise<RawPath[]> {
    const ignored = new Set((await this.#commit()).ignored);
    const dependencies = new Set(this.record.dependencies);
    const filesAt = (path: RawPath): RawPath[] => {
      const stats = isWithinAny(path, dependencies) ? undefined : statExactly(this.path, path);
      if (!stats?.isDirectory()) return stats ? [path] : [];
      return readdirSync(locate(this.path, path), "latin1").flatMap((name) => filesAt(`${path}/${name}`));
    };
    return places.filter((place) => isWithinAny(place, ignored)).flatMap(filesAt);
  }

  /** Commits the present content on top of the base. */
  async seal(): Promise<string> {
    const { commit, skipped } = await this.#commit();
    if (skipped.length > 0) {
      const names = skipped.slice(0, 10).map(toText).join(", ");
      throw new Error(`The checkout at ${this.path} holds files that are too large or unreadable: ${names}.`);
    }
    this.record.sealed = commit;
    await this.ledger.save();
    return commit;
  }

  /** Whether deleting the checkout would lose nothing. What cannot be established counts as no. */
  async isSpent(): Promise<boolean> {
    const { base, sealed = base } = this.record;
    try {
      const { commit, skipped, repositories } = await this.#commit();
      const pointer = await readVersion(this.path, ".git");
      // Git writes a log when the agent commits or stashes.
      if (pointer?.content.toString() !== this.#pointer() || existsSync(join(this.#view, "logs"))) return false;
      const { store } = this.ledger;
      const unmerged = [await store.changes(base, commit), await store.changes(base, sealed), skipped, repositories];
      return unmerged.every((list) => list.length === 0);
    } catch {
      return false;
    }
  }

  /**
   * Makes the agent's `git status` and `git diff` compare with the base. It gets a copy of just the files that it may
   * read, as the store also holds ignored ones. Teamloom never runs git in this directory.
   */
  async showBase(): Promise<void> {
    const { store } = this.ledger;
    const { patterns, dependencies, denied } = this.record;
    const isDenied = picomatch(denied.globs, { dot: true });
    const unseen = (await store.paths(this.record.base)).filter((path) => isDenied(join(denied.project, toText(path))));
    const base = await store.commitFiles(
      this.record.base,
      unseen.map((path) => ({ path, to: null })),
    );
    const index = store.scratchPath();
    // Starting from the cache, time and all, spares each `git status` reading every file. Git needs the root to
    // mark the files that changed in the cache's own second.
    if (existsSync(this.#cache)) await link(this.#cache, index);
    await store.git(["read-tree", "--reset", "-i", base], { index, root: this.path });
    await layOutRepository(this.#view);
    await store.copyCommit(base, this.#view);
    await rename(index, join(this.#view, "index"));
    const excluded = [...patterns, ...[...dependencies, ...unseen].map(literalPattern)];
    await writeFile(join(this.#view, "info/exclude"), excluded.join("\n"), "latin1");
    await writeFile(join(this.#view, "HEAD"), `${base}\n`);
  }

  /** Adds another checkout's sealed changes to the base. Competing texts get conflict markers. */
  async #takeIn(sealed: string): Promise<void> {
    const { store } = this.ledger;
    const plan = await planMerge(store, this.path, await store.changes(`${sealed}^`, sealed));
    const marked = plan.conflicts.flatMap(({ change, present, marked }) =>
      marked ? [{ path: change.path, from: present, to: marked }] : [],
    );
    await writeFiles(store, this.path, [...plan.writes, ...marked]);
    this.record.base = await store.commitFiles(this.record.base, [...plan.writes, ...marked]);
    this.record.contested = [...new Set([...this.record.contested, ...refusedBy(plan)])];
  }

  async #commit(): Promise<Survey & { commit: string }> {
    const { store } = this.ledger;
    const { name, base, patterns, dependencies, included } = this.record;
    if (!existsSync(this.path)) throw new Error(`The checkout at ${this.path} has been deleted.`);
    const tracked = await store.paths(base);
    return capture(
      store,
      {
        root: this.path,
        rules: async (folder) => ({ patterns, tracked: folder === this.path ? tracked : [] }),
        hidden: dependencies,
        included,
      },
      { cache: this.#cache, message: () => `Work of ${JSON.stringify(name)}`, parent: base },
    );
  }

  #pointer(): string {
    return `gitdir: ${this.#view}\n`;
  }
}

/** Any name gives a safe folder of its own, also on a disk that ignores case. */
function homeOf(ledger: Ledger, name: string): string {
  const digest = createHash("sha256").update(name).digest("hex").slice(0, 8);
  return join(ledger.directory, "checkouts", `${name.replace(/[^\w-]/g, "_").slice(0, 40)}-${digest}`);
}
