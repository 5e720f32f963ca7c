import type { Stats } from "node:fs";
import { lstat, readdir, realpath } from "node:fs/promises";
import { join, posix } from "node:path";
import type { DeliverableView } from "../core/views.ts";
import { PROTECTED_NAMES } from "../permissions/places.ts";
import { isWithin, realPathOf } from "../workspace/paths.ts";
import { type Api, BASE_PATH } from "./api.ts";
import { missing } from "./api-error.ts";
import { SERVER_LIMITS } from "./limits.ts";
import type { Deliverable } from "./schemas/board.ts";
import type { ServedTree } from "./trees.ts";
import { readyAt } from "./workspaces.ts";

const PASSED_OVER = [...PROTECTED_NAMES, "node_modules", "__pycache__", ".venv"];
const LOOKS_AT_ONCE = 32;

/**
 * The files that a tree's members wrote or declared and, in a workspace of its own, all that have changed since that
 * was ready. A link is never one, so none lies outside the workspace.
 */
export class Deliverables {
  readonly #tree: string;
  readonly #root: string;
  readonly #stateHome: string;
  /** By path. */
  readonly #declared: Map<string, DeliverableView>;
  readonly #readyAt: number | undefined;

  private constructor(tree: string, root: string, stateHome: string, views: DeliverableView[], readyAt?: number) {
    this.#tree = tree;
    this.#root = root;
    this.#stateHome = realPathOf(stateHome);
    this.#declared = new Map(views.map((view) => [posix.join(view.path, "."), view]));
    this.#readyAt = readyAt;
  }

  static async of({ sessions, stateHome }: Api, { id, cwd }: ServedTree): Promise<Deliverables> {
    const [{ deliverable }, ready] = await Promise.all([sessions.views(id, "deliverable"), readyAt(stateHome, id)]);
    return new Deliverables(id, cwd ?? "/", stateHome, cwd ? deliverable : [], ready);
  }

  /** In the order of their paths. */
  async list(): Promise<Deliverable[]> {
    const found: Deliverable[] = [];
    const seen = new Set([...this.#declared.keys(), ...(this.#readyAt ? ["."] : [])]);
    const queue = [...seen];
    const look = async (path: string): Promise<void> => {
      const stats = await this.#stat(path);
      if (this.#counts(path, stats)) found.push(this.#describe(path, stats));
      const names = stats?.isDirectory() ? await readdir(join(this.#root, path)).catch(() => []) : [];
      for (const name of names.filter((one) => !PASSED_OVER.includes(one))) {
        const below = posix.join(path, name);
        if (seen.has(below) || seen.size >= SERVER_LIMITS.pathsSearched) continue;
        seen.add(below);
        queue.push(below);
      }
    };
    while (queue.length) await Promise.all(queue.splice(0, LOOKS_AT_ONCE).map(look));
    return found.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  async find(id: string): Promise<Deliverable & { realPath: string }> {
    const path = Buffer.from(id, "base64url").toString();
    const stats = await this.#stat(path);
    if (!this.#counts(path, stats)) missing(`deliverable ${id}`);
    return { ...this.#describe(path, stats), realPath: join(this.#root, path) };
  }

  async #stat(path: string): Promise<Stats | undefined> {
    const place = join(this.#root, path);
    const parts = path.split("/");
    if (posix.normalize(path) !== path || path.includes("\0") || !isWithin(place, this.#root)) return undefined;
    if (parts.some((part) => PROTECTED_NAMES.includes(part.toLowerCase()))) return undefined;
    // An Admin's folder may have the state folder inside it.
    if (isWithin(place, this.#stateHome) && !isWithin(this.#root, this.#stateHome)) return undefined;
    const real = await realpath(place).catch(() => undefined);
    return real === place ? lstat(place).catch(() => undefined) : undefined;
  }

  /** Unlike the time of modification, that of a change cannot be set, and moves with a rename. */
  #counts(path: string, stats: Stats | undefined): stats is Stats & { isFile(): true } {
    if (!stats?.isFile()) return false;
    return this.#origin(path) !== undefined || stats.ctimeMs > (this.#readyAt ?? Number.POSITIVE_INFINITY);
  }

  /** The nearest declared path at or above this one. */
  #origin(path: string): DeliverableView | undefined {
    const above = posix.dirname(path);
    return this.#declared.get(path) ?? (above === path ? undefined : this.#origin(above));
  }

  #describe(path: string, { size, mtime }: Stats): Deliverable {
    const id = Buffer.from(path).toString("base64url");
    const download_path = `${BASE_PATH}/sessions/${this.#tree}/deliverables/${id}`;
    return { id, ...this.#origin(path), path, size, modified_at: mtime.toISOString(), download_path };
  }
}
