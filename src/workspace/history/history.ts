import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { realpath, rm } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { capture } from "./capture.ts";
import { Checkout, type CheckoutOptions, type Origin } from "./checkout.ts";
import type { Diff } from "./diff.ts";
import { globalPatterns, repositoryRules } from "./ignore-rules.ts";
import { Ledger } from "./ledger.ts";
import { type MergeResult, mergeCheckout, reconcileCheckout } from "./merge.ts";
import { modeOf, ObjectStore } from "./object-store.ts";
import { below, isWithinAny, type RawPath, toText } from "./raw-path.ts";
import { type Coverage, diffSpans, type Span, undoSpans } from "./spans.ts";
import type { Folder } from "./survey.ts";
import { readVersion } from "./three-way.ts";
import { Trail } from "./trail.ts";

export interface HistoryOptions {
  /** The real path of the user's folder. */
  project: string;
  /** The tree's own private folder, which holds its checkouts. */
  directory: string;
  /** `$TEAMLOOM_HOME`. It holds the store that a project's trees share, and is never snapshotted. */
  stateHome: string;
}

export interface CheckoutInfo {
  path: string;
  base: string;
  /** What the sandbox must also show, read-only. */
  readable: string[];
  /** Files in which the commits of `including` conflict with each other or with the project. */
  contested: string[];
}

/** A tree's private git history. Every method may be called concurrently, and repeated after a crash. */
export class History {
  readonly trail: Trail;
  readonly #options: HistoryOptions;
  readonly #store: ObjectStore;
  readonly #cache: string;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: HistoryOptions) {
    this.#options = options;
    const { project, stateHome, directory } = options;
    this.#store = new ObjectStore(resolve(stateHome, "history", keyOf(project)), keyOf(relative(stateHome, directory)));
    this.trail = new Trail(project, join(directory, "trail"));
    this.#cache = join(this.#store.path, "index");
  }

  /** Commits the project as it is now. */
  snapshot(): Promise<string> {
    return this.#withLedger((ledger) => this.#snapshot(ledger));
  }

  /** Commits the project as a run that began at `before` last left it, going by its trail. */
  snapshotAsLeft(before: string): Promise<string> {
    return this.#withLedger(async (ledger) => {
      const now = await this.#snapshot(ledger);
      const originals = new Map(ledger.state.included.map(({ path, original }) => [path, original]));
      const message = await this.#store.message(before);
      const known = new Set((JSON.parse(message) as Coverage).included);
      const files = [];
      for (const { path, from, to } of await this.#store.changes(before, now)) {
        const start = from ?? (known.has(path) ? null : (originals.get(path) ?? null));
        files.push({ path, to: await this.trail.lastVersion(this.#store, { path, from: start, to }) });
      }
      return this.#store.commitFiles(now, files, await this.#store.message(now));
    });
  }

  /**
   * Call with a file's real path before writing to it. Even if it is ignored, the write can then be undone or, in a
   * checkout, merged. A path outside the project and its checkouts is passed over.
   */
  include(file: string): Promise<void> {
    return this.#withLedger(async (ledger) => {
      const { project } = this.#options;
      const absolute = resolve(project, file);
      for (const record of ledger.state.checkouts) {
        const path = below(new Checkout(ledger, record).path, absolute);
        if (!path || record.included.includes(path) || isWithinAny(path, new Set(record.dependencies))) continue;
        record.included.push(path);
        return ledger.save();
      }
      const path = below(project, absolute);
      if (!path || ledger.state.included.some((known) => known.path === path)) return;
      if (isWithinAny(path, new Set(await this.#hidden(ledger)))) return;
      const present = await readVersion(project, path);
      if (!present) return;
      const original = present.version && (await this.#store.write(modeOf(present.version), present.content));
      ledger.state.included.push({ path, original });
      await ledger.save();
    });
  }

  /** Makes a checkout's declared outputs part of its work even where they are ignored, as a build folder is. */
  declare(name: string, outputs: string[]): Promise<void> {
    return this.#withLedger(async (ledger) => {
      const checkout = existing(ledger, name);
      const { record } = checkout;
      const { project } = this.#options;
      const files = await checkout.ignoredAt(outputs.flatMap((path) => below(project, resolve(project, path)) ?? []));
      if (!files.length) return;
      record.included = [...new Set([...record.included, ...files])];
      // An ignored file is never overwritten, unless this tree made it.
      const originals = new Map(ledger.state.included.map(({ path, original }) => [path, original]));
      const own = [];
      for (const path of files) {
        const present = await readVersion(project, path);
        if (!originals.has(path) && present?.version === null) ledger.state.included.push({ path, original: null });
        else if (originals.get(path) === null && present?.version)
          own.push({ path, to: await this.#store.write(modeOf(present.version), present.content) });
      }
      if (own.length) record.base = await this.#store.commitFiles(record.base, own);
      await ledger.save();
    });
  }

  /** What the spans changed, without the edits made between them. */
  diff(spans: Span[]): Promise<Diff> {
    return this.#withLedger((ledger) => diffSpans(ledger, spans));
  }

  /** Reverts the spans, keeping later edits. `backup` is a snapshot from just before. */
  undo(spans: Span[]): Promise<{ reverted: string[]; conflicts: string[]; backup: string }> {
    return this.#withLedger(async (ledger) => {
      const backup = await this.#snapshot(ledger);
      return { ...(await undoSpans(ledger, this.#options.project, spans)), backup };
    });
  }

  /** Makes an isolated copy of the project, or returns the one of that name as it is. */
  checkout(name: string, options: CheckoutOptions = {}): Promise<CheckoutInfo> {
    return this.#withLedger(async (ledger) => {
      const checkout =
        find(ledger, name) ?? (await Checkout.create(ledger, name, await this.#capture(ledger, []), options));
      const { base, contested } = checkout.record;
      const readable = await checkout.readable(this.#options.project);
      return { path: checkout.path, base, readable, contested: contested.map(toText) };
    });
  }

  /** Commits the checkout's present content. */
  seal(name: string): Promise<string> {
    return this.#withLedger((ledger) => existing(ledger, name).seal());
  }

  /** Brings all of the checkout's own changes into the project, or none. `allow` names guarded paths to let through. */
  merge(name: string, { allow = [] }: { allow?: string[] } = {}): Promise<MergeResult> {
    return this.#withLedger((ledger) => mergeCheckout(existing(ledger, name), this.#options.project, allow));
  }

  /** Brings the project's present state into the checkout, and returns the files left for its author to resolve. */
  reconcile(name: string): Promise<string[]> {
    return this.#withLedger(async (ledger) => {
      const { project, commit } = await this.#capture(ledger, []);
      return reconcileCheckout(existing(ledger, name), project, commit);
    });
  }

  /** Deletes the checkout unless it holds unmerged work. True if it is gone. */
  remove(name: string): Promise<boolean> {
    return this.#withLedger(async (ledger) => {
      if ((await find(ledger, name)?.isSpent()) === false) return false;
      ledger.state.checkouts = ledger.state.checkouts.filter((record) => record.name !== name);
      await ledger.save();
      await Checkout.erase(ledger, name);
      return true;
    });
  }

  /** The checkouts that still exist. */
  kept(): Promise<{ name: string; path: string }[]> {
    return this.#withLedger(async (ledger) =>
      ledger.state.checkouts
        .map((record) => ({ name: record.name, path: new Checkout(ledger, record).path }))
        .filter(({ path }) => existsSync(path)),
    );
  }

  /** Frees all that only this tree has stored. Its snapshots and checkouts cannot be used afterwards. */
  erase(): Promise<void> {
    return this.#withLedger(async () => {
      await rm(this.#cache, { force: true });
      await this.#store.release();
    });
  }

  #withLedger<T>(work: (ledger: Ledger) => Promise<T>): Promise<T> {
    const result = this.#queue.then(() =>
      this.#store.exclusively(async () => work(await Ledger.open(this.#store, this.#options.directory))),
    );
    this.#queue = result.catch(() => {});
    return result;
  }

  async #snapshot(ledger: Ledger): Promise<string> {
    const included = ledger.state.included.map(({ path }) => path);
    return (await this.#capture(ledger, included)).commit;
  }

  async #capture(ledger: Ledger, included: RawPath[]): Promise<Origin> {
    const { project } = this.#options;
    if (!existsSync(project)) throw new Error(`The project folder ${project} does not exist.`);
    const [everywhere, own] = await Promise.all([globalPatterns(), repositoryRules(project)]);
    const folder: Folder = {
      root: project,
      hidden: await this.#hidden(ledger),
      included,
      async rules(root) {
        const { patterns, tracked } = root === project ? own : await repositoryRules(root);
        return { patterns: [...everywhere, ...patterns], tracked };
      },
    };
    const { commit, ignored } = await capture(this.#store, folder, {
      cache: this.#cache,
      message({ ignored, skipped }) {
        const unread = new Set(skipped);
        const read = included.filter((path) => !unread.has(path));
        return JSON.stringify({ omitted: [...ignored, ...skipped], included: read } satisfies Coverage);
      },
    });
    return { project, commit, ignored, patterns: [...everywhere, ...own.patterns] };
  }

  /** Teamloom's own folders, where they lie inside the project. */
  async #hidden(ledger: Ledger): Promise<RawPath[]> {
    const folders = [await realpath(this.#options.stateHome), await realpath(this.#store.path), ledger.directory];
    return folders.flatMap((folder) => below(this.#options.project, folder) ?? []);
  }
}

function keyOf(path: string): string {
  return createHash("sha256").update(path).digest("hex").slice(0, 16);
}

function find(ledger: Ledger, name: string): Checkout | undefined {
  const record = ledger.state.checkouts.find((known) => known.name === name);
  return record && new Checkout(ledger, record);
}

function existing(ledger: Ledger, name: string): Checkout {
  const checkout = find(ledger, name);
  if (!checkout) throw new Error(`There is no checkout named ${JSON.stringify(name)}.`);
  return checkout;
}
