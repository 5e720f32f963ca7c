import { z } from "zod";
import type { Event } from "../core/events.ts";
import { LIMITS } from "../core/limits.ts";
import { postTasks, type TaskDraft } from "../core/posting.ts";
import { Refusal } from "../core/refusal.ts";
import { boardLedBy, rootOf, type Task, type TreeState, taskOf } from "../core/state.ts";
import { dropTask } from "../core/task-changes.ts";
import { noUsage } from "../core/usage.ts";
import { UsageError } from "../core/usage-error.ts";
import { type TaskView, taskView } from "../core/views.ts";
import type { Run } from "../runtime/run.ts";
import { draftOf, taskInput } from "../tools/team/create-task.ts";
import type { Board, BoardResult, BoardTask } from "./board.ts";
import { callOptions, checked, displayName } from "./checked.ts";
import { homesOf } from "./homes.ts";
import { startWork, watch } from "./host-work.ts";
import type { Launcher } from "./launcher.ts";
import { type BoardReport, boardReport } from "./reports.ts";
import { spendingOf } from "./result.ts";
import type { Setup } from "./setup.ts";

const { title, description, kind, blocked_on: blockedOn, artifacts, check, agent, assignee } = taskInput.shape;
const boardTask = z.strictObject({ title, kind, blockedOn, artifacts, check, agent, assignee });
const graph = z
  .array(boardTask.extend({ key: displayName.optional(), description: description.optional() }))
  .min(1)
  .max(LIMITS.tasks);

const waitOptions = callOptions.extend({
  tasks: z.array(z.union([z.string(), z.object({ task_id: z.string() })])).optional(),
});

type Standing = Pick<BoardResult, "status" | "reason">;

export class HostBoard implements Board {
  readonly #launcher: Launcher;
  /** So that a post which was not awaited is still on the board for the next call. */
  #posting: Promise<unknown> = Promise.resolve();

  constructor(launcher: Launcher) {
    this.#launcher = launcher;
  }

  async read(): Promise<BoardReport> {
    await this.#posting;
    const { catalogue } = (await this.#launcher.runtime()).store;
    const { id } = this.#launcher;
    return boardReport(id, await catalogue.views(id, "session", "task", "post"));
  }

  async post(tasks: BoardTask[]): Promise<TaskView[]> {
    const wanted = checked("tasks", graph, tasks);
    const posted = this.#launcher.approach(this.#posting.then(() => this.#post(wanted)));
    this.#posting = posted.catch(() => {});
    return posted;
  }

  async wait(options: Parameters<Board["wait"]>[0] = {}): Promise<BoardResult> {
    const { tasks: wanted, signal } = checked("option", waitOptions, options);
    await this.#posting;
    const run = await this.#launcher.running();
    if (!run) return this.#stored(wanted);
    const { state } = run.tree;
    const all = boardLedBy(state, state.id).tasks;
    const chosen = wanted && choose(all.map(taskView), wanted).map(({ task_id }) => taskOf(state, task_id));
    const standing = await this.#await(run, chosen ?? all, signal);
    return resultFor((chosen ?? all).map(taskView), standing, spendingOf(state.usage));
  }

  async run(tasks: BoardTask[], options: { signal?: AbortSignal } = {}): Promise<BoardResult> {
    const { signal } = checked("option", callOptions, options);
    signal?.throwIfAborted();
    return this.wait({ tasks: await this.post(tasks), signal });
  }

  async #post(wanted: z.output<typeof graph>): Promise<TaskView[]> {
    const drafts = await draftsOf(wanted, await this.#launcher.prepare(), this.#launcher.options.env);
    let ids: string[] = [];
    const run = await startWork(this.#launcher, {
      title: drafts.map((draft) => draft.title).join("; "),
      open(state) {
        const verdict = postTasks(state, boardLedBy(state, state.id), "user", drafts);
        // Tasks are posted in the order of their dependencies, each with its draft's own list of artifacts.
        const posted = verdict.events.filter((event) => event.type === "task.posted");
        ids = drafts.flatMap((draft) => posted.find((event) => event.artifacts === draft.artifacts)?.task ?? []);
        return verdict;
      },
    });
    return ids.map((id) => taskView(taskOf(run.tree.state, id)));
  }

  async #await(run: Run, tasks: Task[], signal: AbortSignal | undefined): Promise<Standing> {
    const { state } = run.tree;
    let cancelled = false;
    const cancel = (): Event[] => {
      cancelled = true;
      return tasks.filter(({ status }) => status !== "done").flatMap((task) => dropTask(state, task, "user").events);
    };
    await watch(this.#launcher, run, { topic: "stored", isOver: () => getNoFurther(state, tasks), signal, cancel });
    if (cancelled) return { status: "cancelled", reason: "The program cancelled these tasks." };
    return { status: state.status === "running" ? "incomplete" : state.status, reason: state.reason ?? null };
  }

  async #stored(wanted: z.output<typeof waitOptions>["tasks"]): Promise<BoardResult> {
    const { catalogue } = (await this.#launcher.runtime()).store;
    const { id } = this.#launcher;
    const [tree, { run, task }] = await Promise.all([catalogue.tree(id), catalogue.views(id, "run", "task")]);
    const all = task.filter(({ board_id }) => board_id === id);
    const standing = run[0] ?? { status: "completed", reason: null };
    return resultFor(wanted ? choose(all, wanted) : all, standing, spendingOf(tree?.usage ?? noUsage()));
  }
}

async function draftsOf(
  wanted: z.output<typeof graph>,
  { config, definitions }: Setup,
  env: NodeJS.ProcessEnv = process.env,
): Promise<TaskDraft[]> {
  const [{ leaseOf }, { Workspace }] = await Promise.all([
    import("../runtime/completion.ts"),
    import("../workspace/workspace.ts"),
  ]);
  const { stateHome } = homesOf(env);
  // It only locates paths, and starts no process.
  const idle = { stateHome, outputDir: stateHome, sandbox: null, env, passEnv: [] };
  const processes = { started: async () => {}, ended: () => {} };
  const place =
    config.cwd === null ? undefined : { workspace: new Workspace({ ...idle, processes, root: config.cwd }) };
  if (!place && wanted.some((task) => task.check)) throw new UsageError("A check needs a session with a folder.");

  const context = { roles: definitions.roles, leaseOf: (paths: string[]) => leaseOf(place, paths) };
  const drafts = wanted.map(async ({ key, blockedOn, description, ...task }) => {
    const input = { ...task, description: description ?? task.title, blocked_on: blockedOn };
    return { ...(await draftOf(input, context)), key };
  });
  return Promise.all(drafts).catch((error) => {
    throw error instanceof Refusal ? new UsageError(`Not posted. ${error.message}`) : error;
  });
}

function choose(all: TaskView[], wanted: (string | { task_id: string })[]): TaskView[] {
  return wanted.map((one) => {
    const reference = typeof one === "string" ? one : one.task_id;
    const found = all.find(({ task_id, label }) => task_id === reference || label === reference);
    if (!found) throw new UsageError(`There is no task "${reference}" on this board.`);
    return found;
  });
}

/** A task that is blocked, or waits on one that will not be done, is lost unless the leader is there to see to it. */
function getNoFurther(state: TreeState, tasks: Task[]): boolean {
  const root = rootOf(state);
  const lost = new Set<string>();
  if (root.turn === "none" && !root.parked) {
    for (const { id, status, stranded, blockedOn } of boardLedBy(state, state.id).tasks) {
      const hopeless = status === "open" && (stranded || blockedOn.some((before) => lost.has(before)));
      if (hopeless || status === "blocked") lost.add(id);
    }
  }
  return tasks.every(({ id, status }) => status === "done" || status === "dropped" || lost.has(id));
}

function resultFor(tasks: TaskView[], { status, reason }: Standing, usage: BoardResult["usage"]): BoardResult {
  const left = tasks.filter((task) => task.status !== "done" && task.status !== "dropped");
  const allDone = tasks.every((task) => task.status === "done");
  if (allDone || (!left.length && status !== "cancelled")) return { status: "completed", reason: null, tasks, usage };
  if (status !== "completed" && status !== "incomplete") return { status, reason, tasks, usage };
  const shortfalls = left.map((task) => `${task.label} is ${task.status}`).join("; ");
  return { status: "incomplete", reason: reason ?? shortfalls, tasks, usage };
}
