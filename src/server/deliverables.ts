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

const PASSED_OVER = [...PROTECTED_NAMES, "node_modules", "__pycache__", ".venv"];

/** The files that a tree's members wrote or declared. A link is never one, so none lies outside the workspace. */
export class Deliverables {
  readonly #tree: string;
  readonly #root: string;
  readonly #stateHome: string;
  /** By path. `.` stands for the whole of a workspace that began empty, where a command's files count too. */
  readonly #declared: Map<string, Partial<DeliverableView>>;
  readonly #inputs: Set<string>;

  private constructor(tree: string, root: string, stateHome: string, views: DeliverableView[], inputs?: string[]) {
    this.#tree = tree;
    this.#root = root;
    this.#stateHome = realPathOf(stateHome);
    this.#declared = new Map(views.map((view) => [posix.join(view.path, "."), view]));
    this.#inputs = new Set(inputs);
    if (inputs) this.#declared.set(".", {});
  }

  static async of({ sessions, launches, stateHome }: Api, { id, cwd }: ServedTree): Promise<Deliverables> {
    const [{ deliverable }, plan] = await Promise.all([sessions.views(id, "deliverable"), launches.planOf(id)]);
    const inputs = plan?.environment.workspace.type === "empty" ? plan.inputPaths : undefined;
    return new Deliverables(id, cwd ?? "/", stateHome, cwd ? deliverable : [], inputs);
  }

  /** In the order of their paths. */
  async list(): Promise<Deliverable[]> {
    const found: Deliverable[] = [];
    // A set's iterator also visits what is added on the way.
    const paths = new Set(this.#declared.keys());
    for (const path of paths) {
      const stats = await this.#stat(path);
      if (stats?.isFile()) found.push(this.#describe(path, stats));
      if (!stats?.isDirectory()) continue;
      for (const name of await readdir(join(this.#root, path)).catch(() => [])) {
        if (paths.size < SERVER_LIMITS.deliverables && !PASSED_OVER.includes(name)) paths.add(posix.join(path, name));
      }
    }
    return found.sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  async find(id: string): Promise<Deliverable & { realPath: string }> {
    const path = Buffer.from(id, "base64url").toString();
    const stats = await this.#stat(path);
    if (!stats?.isFile()) missing(`deliverable ${id}`);
    return { ...this.#describe(path, stats), realPath: join(this.#root, path) };
  }

  async #stat(path: string): Promise<Stats | undefined> {
    const place = join(this.#root, path);
    const parts = path.split("/");
    if (posix.normalize(path) !== path || path.includes("\0") || !isWithin(place, this.#root)) return undefined;
    if (parts.some((part) => PROTECTED_NAMES.includes(part.toLowerCase()))) return undefined;
    // An Admin's folder may have the state folder inside it.
    if (isWithin(place, this.#stateHome) && !isWithin(this.#root, this.#stateHome)) return undefined;
    if (!this.#origin(path) || (this.#inputs.has(path) && !this.#declared.has(path))) return undefined;
    const real = await realpath(place).catch(() => undefined);
    return real === place ? lstat(place).catch(() => undefined) : undefined;
  }

  /** The nearest declared path at or above this one. */
  #origin(path: string): Partial<DeliverableView> | undefined {
    const above = posix.dirname(path);
    return this.#declared.get(path) ?? (above === path ? undefined : this.#origin(above));
  }

  #describe(path: string, { size, mtime }: Stats): Deliverable {
    const id = Buffer.from(path).toString("base64url");
    const download_path = `${BASE_PATH}/sessions/${this.#tree}/deliverables/${id}`;
    return { id, ...this.#origin(path), path, size, modified_at: mtime.toISOString(), download_path };
  }
}
