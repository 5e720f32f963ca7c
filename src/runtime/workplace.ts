import { existsSync } from "node:fs";
import { join } from "node:path";
import { isSettled } from "../core/fold.ts";
import type { Role } from "../core/role.ts";
import { lineageOf, type Session, type TreeState, taskOf, taskServedBy } from "../core/state.ts";
import { findRole } from "../definitions/roles.ts";
import type { Access, Caller, Confinement } from "../permissions/access.ts";
import { confinementOf } from "../permissions/confinement.ts";
import type { History } from "../workspace/history/history.ts";
import { probeSandbox } from "../workspace/sandbox.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { Host } from "./host.ts";
import type { OwnedTree } from "./owned-tree.ts";
import { RunFailure } from "./stage.ts";
import { treeFolder } from "./tree-folder.ts";
import { hasHistory, historyOf, pruneCheckouts } from "./tree-history.ts";

const NO_RULES: Role = { name: "user", description: "", prompt: "", source: "code", tools: null, disallowedTools: [] };

/** Where a session works: the user's folder, or a checkout of it. */
export interface Place {
  workspace: Workspace;
  project: string;
  outputDir: string;
  checkout?: string;
}

/** The checkout for what a session does outside any task. A child of a session in a checkout shares that one. */
export function ownCheckout(state: TreeState, session: Session): string | undefined {
  const isolated = (one: Session): boolean =>
    (one.kind === "named" && state.config.isolation === "worktree") || (one.kind !== "root" && Boolean(one.isolated));
  const [, ...above] = lineageOf(state, session);
  const inherits = above.some((one) => isolated(one) || (one.task && taskOf(state, one.task).checkout));
  return isolated(session) && !inherits ? `session-${session.id.slice(0, 8)}` : undefined;
}

/** The part of a caller that says where it is. */
export function groundsOf(
  { userHome, stateHome, definitions, settings }: Host,
  place: Place | undefined,
): Omit<Caller, "role"> {
  return {
    root: place?.workspace.root ?? null,
    project: place?.checkout ? place.project : undefined,
    userHome,
    stateHome: place?.workspace.stateHome ?? stateHome,
    readable: place
      ? [place.outputDir, ...settings.sandbox.readable, ...definitions.skills.map(({ directory }) => directory)]
      : [],
    sandboxed: place?.workspace.sandboxed ?? false,
  };
}

/** A run's folder, with its sandbox, snapshots and checkouts. */
export class Workplace {
  readonly #tree: OwnedTree;
  readonly #host: Host;
  readonly #project: string;
  readonly #outputDir: string;
  readonly #report: (message: string) => void;
  readonly #history: History;
  readonly #main: Promise<Workspace>;
  readonly #checkouts = new Map<string, Promise<Workspace>>();
  #snapshot: Promise<boolean> | undefined;

  constructor(tree: OwnedTree, host: Host, project: string, report: (message: string) => void) {
    this.#tree = tree;
    this.#host = host;
    this.#project = project;
    this.#report = report;
    this.#outputDir = join(treeFolder(host.stateHome, tree.state.id), "output");
    this.#history = historyOf(host.stateHome, tree.state.id, project);
    this.#main = this.#open();
    this.#main.catch(() => {});
  }

  main(): Promise<Workspace> {
    return this.#main;
  }

  /** Makes a session's checkout before its first model call, so that isolation which cannot be had costs nothing. */
  async prepare(session: Session): Promise<void> {
    if (this.#checkoutOf(session)) await this.placeOf(session);
  }

  async placeOf(session: Session): Promise<Place> {
    if (!existsSync(this.#project))
      throw new RunFailure(`The workspace ${this.#project} is gone. Restore it, then resume.`);
    const checkout = this.#checkoutOf(session);
    const workspace = await (checkout ? this.#checkout(checkout, session) : this.#main);
    return { workspace, checkout, project: this.#project, outputDir: this.#outputDir };
  }

  /** Where and how the user's own commands run, such as hooks: under the run's policy, and no agent's rules. */
  async forUsersCommand(session: Session): Promise<{ workspace: Workspace; confinement: Confinement }> {
    const place = await this.placeOf(session);
    return { workspace: place.workspace, confinement: this.#confinement(place) };
  }

  /** Does work that `beforeChange` has prepared for, so that it can be undone even if this process is killed. */
  change<Result>(work: () => Promise<Result>, written?: (result: Result) => string[]): Promise<Result> {
    return this.#host.undoable === false ? work() : this.#history.trail.record(work, written);
  }

  /** Makes sure that what is about to change can be undone or, in a checkout, merged. */
  async beforeChange(accesses: Access[]): Promise<void> {
    if (this.#host.undoable !== false) this.#snapshot ??= this.#snapshotBefore();
    if (!(await this.#snapshot) && !this.#checkouts.size) return;
    for (const access of accesses) if (access.kind === "write") await this.#history.include(access.realPath);
  }

  declare(checkout: string, outputs: string[]): Promise<void> {
    return this.#history.declare(checkout, outputs);
  }

  seal(checkout: string): Promise<string> {
    return this.#history.seal(checkout);
  }

  /** Brings a checkout's work into the user's folder, or the conflict into the checkout, with words for its author. */
  async merge(checkout: string, author?: Session): Promise<{ files: string[] } | { conflict: string }> {
    await this.beforeChange([]);
    await this.#tree.committed();
    const workspace = await this.#checkouts.get(checkout);
    // A guarded file that its author changed with a file tool was changed with the user's leave.
    const allow = [...(author?.seen.keys() ?? [])].flatMap((path) => workspace?.nameOf(path) ?? []);
    const result = await this.change(
      () => this.#history.merge(checkout, { allow }),
      (outcome) => ("merged" in outcome ? outcome.merged.map((path) => join(this.#project, path)) : []),
    );
    if ("merged" in result) {
      if (result.withheld.length) this.#report(`Not merged, as these are protected: ${result.withheld.join(", ")}`);
      return { files: result.merged };
    }
    const files = new Set([...result.conflicts, ...(await this.#history.reconcile(checkout))]);
    return {
      conflict: `Your work conflicts with changes made meanwhile in: ${[...files].join(", ")}. Those changes are now in your checkout, with conflict markers, or for a binary file as NAME~project, which you delete. Resolve them so that both intents hold, then finish again.`,
    };
  }

  async keeps(checkout: string): Promise<boolean> {
    return (await this.#history.kept()).some(({ name }) => name === checkout);
  }

  /** Deletes a checkout, unless it holds work that is not merged. */
  async discard(checkout: string): Promise<void> {
    await this.#tree.committed();
    this.#checkouts.delete(checkout);
    await this.#history.remove(checkout);
  }

  async close(): Promise<void> {
    await (await this.#main).close();
  }

  /** When the run has ended: records how it left the workspace, and where unmerged work is. */
  async takeStock(): Promise<void> {
    const { id } = this.#tree.state;
    try {
      await this.#closeSpan((await this.#snapshot) ?? false);
      if (!isSettled(this.#tree.state) || !hasHistory(this.#host.stateHome, id)) return;
      for (const path of await pruneCheckouts(this.#history))
        this.#report(`Work that is not merged is kept in ${path}`);
    } catch (error) {
      this.#report(`The workspace could not be recorded: ${(error as Error).message}`);
    }
  }

  async #open(): Promise<Workspace> {
    const { env, settings, stateHome, variables, secrets } = this.#host;
    const probe = settings.sandbox.enabled ? await probeSandbox(env) : undefined;
    if (probe && "unavailable" in probe)
      this.#report(`Shell commands are not sandboxed, so they need approval. ${probe.unavailable}`);
    return new Workspace({
      root: this.#project,
      stateHome,
      outputDir: this.#outputDir,
      sandbox: probe && !("unavailable" in probe) ? probe : null,
      env,
      passEnv: settings.sandbox.env,
      extraEnv: { ...variables, ...secrets },
      processes: this.#tree.processes,
    });
  }

  #confinement(place: Place, role = NO_RULES): Confinement {
    return confinementOf(this.#tree.state.config.policy, { ...groundsOf(this.#host, place), role });
  }

  #checkoutOf(session: Session): string | undefined {
    const { state } = this.#tree;
    const task = taskServedBy(state, session);
    if (task?.checkout) return task.checkout;
    return lineageOf(state, session)
      .map((one) => ownCheckout(state, one))
      .find(Boolean);
  }

  #checkout(name: string, session: Session): Promise<Workspace> {
    const { state } = this.#tree;
    const open = async (): Promise<Workspace> => {
      const including = taskServedBy(state, session)?.blockedOn.flatMap((id) => taskOf(state, id).unmerged ?? []);
      await this.#tree.committed();
      const main = await this.#main;
      const place = { workspace: main, project: this.#project, outputDir: this.#outputDir };
      const { hidden } = this.#confinement(place, findRole(this.#host.definitions.roles, session.role));
      const options = { including, hidden, copyDependencies: !main.sandboxed };
      const { path, readable } = await this.#history.checkout(name, options).catch((error) => {
        this.#checkouts.delete(name);
        throw new Error(`No isolated checkout could be made: ${error.message}`, { cause: error });
      });
      this.#report("Isolated work starts from the workspace as it is, uncommitted edits included.");
      return main.at(path, { readable });
    };
    const workspace = this.#checkouts.get(name) ?? open();
    this.#checkouts.set(name, workspace);
    return workspace;
  }

  /** A span that is not this run's `own` was left open by a crash, and the user may have edited since. */
  async #closeSpan(own: boolean): Promise<void> {
    const span = this.#tree.state.spans.at(-1);
    if (!span || span.after) return;
    const commit = await (own ? this.#history.snapshot() : this.#history.snapshotAsLeft(span.before));
    this.#tree.append([{ type: "workspace.snapshot", edge: "after", commit }]);
    await this.#tree.stored();
    this.#history.trail.clear();
  }

  async #snapshotBefore(): Promise<boolean> {
    try {
      await this.#closeSpan(false);
      this.#history.trail.clear();
      this.#tree.append([{ type: "workspace.snapshot", edge: "before", commit: await this.#history.snapshot() }]);
      return true;
    } catch (error) {
      this.#report(`This run cannot be undone, as no snapshot could be taken: ${(error as Error).message}`);
      return false;
    }
  }
}
