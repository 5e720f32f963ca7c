import type { RunStatus, TaskKind } from "../core/events.ts";
import type { TaskView } from "../core/views.ts";
import type { BoardReport } from "./reports.ts";
import type { Spending } from "./result.ts";

export interface BoardTask {
  /** What other tasks of the same call name it by. */
  key?: string;
  title: string;
  /** All that its owner needs. Default: the title. */
  description?: string;
  kind?: TaskKind;
  /** Keys of the same call, in any order, or labels or ids of earlier tasks. */
  blockedOn?: string[];
  /** Files or folders that it writes. They must exist when it is done. */
  artifacts?: string[];
  /** A shell command that must pass before it is done. */
  check?: string;
  /** A role, instead of a copy of the session's agent. */
  agent?: string;
  /** A named teammate. */
  assignee?: string;
}

export interface BoardResult {
  /** `completed` if each awaited task is done or dropped. */
  status: RunStatus;
  reason: string | null;
  tasks: TaskView[];
  /** Over all the session's runs. */
  usage: Spending;
}

/** A session's task board, driven by code. The leader is not called for it. */
export interface Board {
  read(): Promise<BoardReport>;
  /** Posts a task graph, or refuses it whole. Work begins at once. Gives the tasks in the order of the call. */
  post(tasks: BoardTask[]): Promise<TaskView[]>;
  /** Resolves when these tasks, or all, can get no further. Aborting drops those that are unfinished. */
  wait(options?: { tasks?: (TaskView | string)[]; signal?: AbortSignal }): Promise<BoardResult>;
  /** Posts tasks and waits for them. */
  run(tasks: BoardTask[], options?: { signal?: AbortSignal }): Promise<BoardResult>;
}
