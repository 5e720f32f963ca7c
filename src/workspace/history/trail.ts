import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Change, modeOf, type ObjectStore, type Version } from "./object-store.ts";
import { below, parents, type RawPath, statAt } from "./raw-path.ts";
import { readVersion } from "./three-way.ts";

const PULSE_MS = 50;

/**
 * What a run leaves behind as it changes the project, since one that is killed takes no closing snapshot: until when
 * it was at work, and a copy of each file as it wrote it. That tells its changes from those that the user made later.
 */
export class Trail {
  readonly #project: string;
  readonly #folder: string;
  #underWay = 0;

  constructor(project: string, folder: string) {
    this.#project = project;
    this.#folder = folder;
  }

  clear(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** Does work that may change the project. `written` gives the files that it wrote; a command's are not known. */
  async record<Result>(work: () => Promise<Result>, written?: (result: Result) => string[]): Promise<Result> {
    this.#underWay++;
    this.#stamp("until");
    if (!written) this.#stamp("commands");
    const pulse = setInterval(() => this.#stamp("until"), PULSE_MS).unref();
    try {
      const result = await work();
      for (const file of written?.(result) ?? []) this.#keep(file);
      return result;
    } finally {
      clearInterval(pulse);
      this.#underWay--;
      this.#stamp("until");
    }
  }

  /** A file as the run left it, given how it has changed from the run's start to now. */
  async lastVersion(store: ObjectStore, { path, from, to }: Change): Promise<Version> {
    const until = statAt(this.#folder, "until")?.mtimeMs ?? 0;
    const witness = [path, ...parents(path).reverse(), "."].map((place) => statAt(this.#project, place)).find(Boolean);
    if (witness && witness.ctimeMs <= until) return to;
    // A deletion has no time of its own, and to bring back a file too many loses nothing.
    if (!to && existsSync(join(this.#folder, "commands"))) return to;
    const copy = await readVersion(this.#folder, keyOf(path));
    return copy?.version ? store.write(modeOf(copy.version), copy.content) : from;
  }

  #stamp(name: "until" | "commands"): void {
    const until = new Date(Date.now() + 1 + (this.#underWay ? 2 * PULSE_MS : 0));
    try {
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.#folder, name), "");
      utimesSync(join(this.#folder, name), until, until);
    } catch {
      // A gap in the trail only makes an undo after a crash leave more alone.
    }
  }

  #keep(file: string): void {
    const path = below(this.#project, file);
    const draft = join(this.#folder, "draft");
    try {
      if (!path || !statSync(file).isFile()) return;
      copyFileSync(file, draft);
      renameSync(draft, join(this.#folder, keyOf(path)));
    } catch {
      // As in `#stamp`.
    }
  }
}

function keyOf(path: RawPath): string {
  return createHash("sha256").update(path).digest("hex");
}
