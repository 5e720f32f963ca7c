import { z } from "zod";
import type { StoredEvent } from "../core/events.ts";
import type { Board } from "./board.ts";
import type { Cast } from "./cast.ts";
import { checked } from "./checked.ts";
import { parallel, parallelResumable, task, tasks } from "./combinators.ts";
import { enqueue, resume, send, stream } from "./conversation.ts";
import type {
  AgentStepSpec,
  BudgetedOutcomes,
  CallOptions,
  PipelineStage,
  StepOutcome,
  SubagentTask,
  TaskOptions,
  ToolResult,
} from "./delegation.ts";
import { HostBoard } from "./host-board.ts";
import { Launcher } from "./launcher.ts";
import { checkOptions, type SessionOptions } from "./options.ts";
import { cancelRun, cancelSubagentTask, pendingSubagentTasks, runEvents, runs, subagentTasks } from "./oversight.ts";
import { pipeline } from "./pipeline.ts";
import type { ResumeOptions, RunResult, RunSummary, SendOptions, StreamEvent } from "./result.ts";
import type { Setup } from "./setup.ts";
import { castWorker, type WorkerAgent } from "./worker-agent.ts";

/** A conversation with an agent and the team that it leads. It holds its tree only while a run is under way. */
export class Session {
  readonly board: Board;
  readonly #launcher: Launcher;

  /** Use `agent.session()`. */
  constructor(dir: string | undefined, cast: Cast, options: SessionOptions) {
    checked("folder", z.string("expected a path, or undefined for none, before the options").optional(), dir);
    checkOptions(options);
    for (const worker of options.workerAgents ?? []) castWorker(cast, worker);
    this.#launcher = new Launcher(dir, cast, options);
    this.board = new HostBoard(this.#launcher);
  }

  get id(): string {
    return this.#launcher.id;
  }

  /** Works out how the next run will go, without starting it. Wrong settings are thrown here as a `UsageError`. */
  prepare(): Promise<Setup> {
    return this.#launcher.prepare();
  }

  /** Gives the agent an input, and resolves when the run has a status. Sent during a run, it joins that run. */
  send<Structured = unknown>(text: string, options: SendOptions<Structured> = {}): Promise<RunResult<Structured>> {
    return send(this.#launcher, text, options);
  }

  /** Like `send`, giving each event as it happens and then the result. Leaving the loop early cancels the run. */
  stream<Structured = unknown>(
    text: string,
    options: SendOptions<Structured> = {},
  ): AsyncGenerator<StreamEvent<Structured>> {
    return stream(this.#launcher, text, options);
  }

  /** Goes on from where the session stopped, whatever stopped it. A completed one just gives its result again. */
  resume<Structured = unknown>(options: ResumeOptions<Structured> = {}): Promise<RunResult<Structured>> {
    return resume(this.#launcher, options);
  }

  /** Stores an input, or the wish to go on, and leaves the run `queued` for whichever process calls `resume()`. */
  enqueue(text?: string): Promise<void> {
    return enqueue(this.#launcher, text);
  }

  /** Adds a role, or replaces the one of that name. A run that has used the earlier one keeps it. */
  registerWorkerAgent(worker: WorkerAgent): void {
    castWorker(this.#launcher.cast, worker);
    this.#launcher.forgetSetup();
  }

  /** Hands one piece of work to a role. With `background`, it resolves as soon as the child has started. */
  task(spec: TaskOptions & { background?: boolean }, options: CallOptions = {}): Promise<ToolResult> {
    return task(this.#launcher, spec, options);
  }

  /** Runs several at once, and joins their reports. */
  tasks(specs: TaskOptions[], options: CallOptions = {}): Promise<ToolResult> {
    return tasks(this.#launcher, specs, options);
  }

  /** Gives one outcome for each lane, in order. Once a shared budget of tokens is used, further model calls are refused. */
  parallel<Structured = unknown>(
    specs: AgentStepSpec<Structured>[],
    budgetTokens: number | (CallOptions & { budgetTokens: number }),
  ): Promise<BudgetedOutcomes<Structured>>;
  parallel<Structured = unknown>(
    specs: AgentStepSpec<Structured>[],
    options?: CallOptions,
  ): Promise<StepOutcome<Structured>[]>;
  parallel(specs: AgentStepSpec[], options: number | CallOptions = {}): Promise<StepOutcome[] | BudgetedOutcomes> {
    return parallel(this.#launcher, specs, options);
  }

  /** Like `parallel`, but skips each lane that has succeeded with the same spec, workflow, folder and store. */
  parallelResumable<Structured = unknown>(
    specs: AgentStepSpec<Structured>[],
    workflowId: string,
    options: CallOptions = {},
  ): Promise<StepOutcome<Structured>[]> {
    return parallelResumable(this.#launcher, specs, workflowId, options);
  }

  /** Moves each item through the stages at its own pace, and gives its last outcome. `timeoutMs` bounds a callback. */
  pipeline<Item>(
    items: readonly Item[],
    stages: PipelineStage<Item>[],
    timeoutMs: number | (CallOptions & { timeoutMs?: number }) = {},
  ): Promise<(StepOutcome | null)[]> {
    return pipeline(this.#launcher, items, stages, timeoutMs);
  }

  /** Every child so far, oldest first. */
  subagentTasks(): Promise<SubagentTask[]> {
    return subagentTasks(this.#launcher);
  }

  pendingSubagentTasks(): Promise<SubagentTask[]> {
    return pendingSubagentTasks(this.#launcher);
  }

  /** Stops a child and all below it, by its `taskId` or `name`. `false` if none such is at work. */
  cancelSubagentTask(taskId: string): Promise<boolean> {
    return cancelSubagentTask(this.#launcher, taskId);
  }

  /** Oldest first. */
  runs(): Promise<RunSummary[]> {
    return runs(this.#launcher);
  }

  /** Stops everything in a run, by default the latest. `false` if it had already ended. */
  cancelRun(runId?: string): Promise<boolean> {
    return cancelRun(this.#launcher, runId);
  }

  /** The stored events of a run, by default the latest, just as they were streamed. */
  runEvents(runId?: string): Promise<StoredEvent[]> {
    return runEvents(this.#launcher, runId);
  }

  /** Stops the run where it is, so that it can be resumed. `queued` asks for that to happen by itself. */
  pause(reason = "paused by the program", status: "paused" | "queued" = "paused"): Promise<void> {
    return this.#launcher.pause(reason, status);
  }

  /** Pauses a run that is under way, and lets go of the store. */
  close(): Promise<void> {
    return this.#launcher.close();
  }
}
