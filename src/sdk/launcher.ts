import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { ZodType } from "zod";
import { oneLine } from "../core/clip.ts";
import type { RunConfig } from "../core/config.ts";
import type { Event } from "../core/events.ts";
import { traitsOf } from "../core/jobs.ts";
import type { JsonObject } from "../core/messages.ts";
import type { TreeState } from "../core/state.ts";
import { UsageError } from "../core/usage-error.ts";
import type { Verdict } from "../core/verdict.ts";
import { findRole } from "../definitions/roles.ts";
import type { Host, LiveEvent } from "../runtime/host.ts";
import { readOutput, validatorFor } from "../runtime/output-schema.ts";
import type { Run } from "../runtime/run.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Folded } from "../runtime/takeover.ts";
import type { Cast } from "./cast.ts";
import { configure } from "./configure.ts";
import { type Connection, connect, findSession } from "./connection.ts";
import { homesOf, realFolder } from "./homes.ts";
import type { SessionOptions } from "./options.ts";
import { bothForms, type Schema } from "./schemas.ts";
import type { Setup } from "./setup.ts";

export interface Launch {
  /** What a new tree is listed as. */
  title: string;
  /** The events that start the run, or that add to it if it is `live`. A refusal is thrown as a `UsageError`. */
  open(state: TreeState, live: boolean, setup: Setup): Verdict;
  signal?: AbortSignal;
}

/** The mechanics under a session: it configures, starts and joins the runs of one tree. */
export class Launcher {
  readonly cast: Cast;
  readonly options: SessionOptions;
  /** Emits each event as `event`. `stored` follows each that is not streamed text, and `session.ended` its like. */
  readonly events = new EventEmitter().setMaxListeners(0);
  /** One for each pipeline that is under way, which between two steps has nothing in the tree to stop. */
  readonly pipelines = new Set<AbortController>();
  readonly #dir: string | undefined;
  readonly #schemas = new Map<string, ZodType>();
  readonly #approaching = new Set<Promise<unknown>>();
  #id: string;
  #stored: boolean;
  #connection: Promise<Connection> | undefined;
  #setup: Promise<Setup> | undefined;
  #starting: Promise<unknown> = Promise.resolve();
  #current: { run: Run; host: Host } | undefined;
  #folded: Folded | undefined;
  #closed = false;

  constructor(dir: string | undefined, cast: Cast, options: SessionOptions) {
    this.#dir = dir === undefined ? undefined : realFolder(dir);
    this.cast = cast;
    this.options = options;
    this.#id = options.sessionId ?? randomUUID();
    this.#stored = options.sessionId !== undefined;
  }

  get id(): string {
    return this.#id;
  }

  get stored(): boolean {
    return this.#stored;
  }

  prepare(): Promise<Setup> {
    this.#setup ??= this.#configure().catch((error) => {
      this.#setup = undefined;
      throw error;
    });
    return this.#setup;
  }

  /** Has the next start work out the setup afresh. */
  forgetSetup(): void {
    this.#setup = undefined;
  }

  /** Starts a run, or adds to the one that is under way. Starts happen one after another. */
  start(launch: Launch): Promise<Run> {
    this.#mustBeOpen();
    const started = this.#starting.then(() => this.#start(launch));
    this.#starting = started.catch(() => {});
    return started.then((run) => run.tree.stored().then(() => run));
  }

  /** The run that is under way or just ending, once the starts asked for so far have happened. */
  async running(): Promise<Run | undefined> {
    await this.#starting;
    return this.#current?.run;
  }

  /** Resolves when a run that is just ending has let go of the tree. */
  async settled(): Promise<void> {
    if (this.#current?.run.active === false) await this.#current.run.done.catch(() => {});
  }

  /** Follows a call that has things to look up before it starts, so that a cancel or a pause does not miss it. */
  approach<Result>(starting: Promise<Result>): Promise<Result> {
    this.#approaching.add(starting);
    return starting.finally(() => this.#approaching.delete(starting));
  }

  /** Once the calls made so far have started, keeps pipelines from further steps. Says whether there were any. */
  async halt(reason: string): Promise<boolean> {
    await Promise.allSettled(this.#approaching);
    return this.#haltPipelines(reason);
  }

  #haltPipelines(reason: string): boolean {
    for (const pipeline of this.pipelines) pipeline.abort(new Error(reason));
    return this.pipelines.size > 0;
  }

  async pause(reason: string, status: "paused" | "queued"): Promise<void> {
    await this.halt(reason);
    const run = await this.running();
    run?.end(status, reason);
    await run?.done;
  }

  /** The runtime, once `id` is whole and the store holds what was started so far. */
  async runtime(): Promise<Runtime> {
    this.#mustBeOpen();
    await (await this.running())?.tree.stored().catch(() => {});
    const { runtime } = await this.#connect();
    if (this.options.sessionId === this.#id) this.#id = (await findSession(runtime.store.catalogue, this.#id)).id;
    return runtime;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await Promise.allSettled([this.pause("the session was closed", "paused"), this.#setup]);
    const connection = await this.#connection?.catch(() => undefined);
    await connection?.release();
  }

  /** Gives the JSON that the journal holds of an output schema, and keeps the rest for this session's runs. */
  register(schema: Schema): JsonObject {
    const { json, validator } = bothForms("outputSchema", schema);
    this.#schemas.set(JSON.stringify(json), validator);
    return json;
  }

  /** An answer as its schema reads it, if it has a schema and matches. */
  async structured<Value>(output: string, schema: JsonObject | undefined): Promise<{ structured?: Value }> {
    const read = schema && (await readOutput(output, validatorFor(schema, this.#schemas)));
    return read && "value" in read ? { structured: read.value as Value } : {};
  }

  #mustBeOpen(): void {
    if (this.#closed) throw new UsageError("The session is closed.");
  }

  #connect(): Promise<Connection> {
    if (!this.#connection) this.#mustBeOpen();
    this.#connection ??= connect(this.options).catch((error) => {
      this.#connection = undefined;
      throw error;
    });
    return this.#connection;
  }

  async #configure(): Promise<Setup> {
    const { catalogue } = (await this.#connect()).runtime.store;
    const sources = { cwd: this.#dir ?? null, cast: this.cast, options: this.options, catalogue };
    if (!this.#stored) return configure(sources);

    const tree = await findSession(catalogue, this.#id);
    this.#id = tree.id;
    const [run] = (await catalogue.views(tree.id, "run")).run;
    if (this.#dir && this.#dir !== tree.cwd)
      throw new UsageError(`Session ${tree.id} works in ${tree.cwd ?? "no folder"}, not in ${this.#dir}.`);
    return configure({
      ...sources,
      cwd: tree.cwd && realFolder(tree.cwd),
      stored: run && { config: run.config, usage: tree.usage },
    });
  }

  async #start({ title, open, signal }: Launch): Promise<Run> {
    // The next setup builds on what the last run leaves, such as the rules that the user granted.
    await this.settled();
    const setup = await this.prepare();
    const { runtime } = await this.#connect();
    signal?.throwIfAborted();
    const [id, host] = [this.#id, this.#host(setup)];
    const birth = this.#stored
      ? undefined
      : {
          config: setup.config,
          title: oneLine(title.slice(0, 2000).replaceAll("\0", ""), 200),
          opening: birthEvents(id, setup),
        };
    const run = await runtime.start({
      id,
      birth,
      folded: this.#folded,
      host,
      open: (state, live) => {
        // From here on the tree exists, even if the input is refused.
        this.#stored = true;
        if (live && runtime.runOf(id) !== this.#current?.run) throw new UsageError(`Session ${id} is already running.`);
        const verdict = open(state, live, setup);
        const config = live && verdict.ok ? this.#recast(state, setup, host) : setup.config;
        return { ...verdict, events: [...reconfigured(state, config), ...verdict.events] };
      },
    });
    if (run !== this.#current?.run) this.#follow(run, host);
    return run;
  }

  /** Lets the run that is under way use the roles that were registered since it began. */
  #recast(state: TreeState, { config }: Setup, { definitions, tools }: Host): RunConfig {
    if (this.#current) {
      Object.assign(this.#current.host, { definitions, tools });
      this.#current.run.tree.definitions = definitions;
    }
    return { ...state.config, definitions: config.definitions, needsHost: config.needsHost };
  }

  #follow(run: Run, host: Host): void {
    this.#current = { run, host };
    const forget = (): void => {
      if (this.#current?.run === run) [this.#current, this.#setup] = [undefined, undefined];
    };
    run.done.then((state) => {
      this.#folded = { epoch: run.tree.lease.epoch, state: new WeakRef(state) };
      forget();
    }, forget);
  }

  #host({ definitions, settings }: Setup): Host {
    const {
      env = process.env,
      confirm = "deny",
      variables,
      secrets,
      network,
      hosted,
      undoable,
      providers,
    } = this.options;
    return {
      definitions,
      settings,
      env,
      ...homesOf(env),
      approvals: confirm,
      variables,
      secrets,
      network,
      hosted,
      undoable,
      providers,
      observe: (event) => this.#observe(event),
      models: this.cast.models,
      tools: this.cast.toolsByRole(definitions.roles),
      schemas: this.#schemas,
    };
  }

  #observe(event: LiveEvent): void {
    if (event.type === "run.ended" && event.status !== "completed" && event.status !== "incomplete") {
      this.#haltPipelines(`the run is ${event.status}: ${event.reason}`);
    }
    this.events.emit("event", event);
    if (event.type !== "model.progress") this.events.emit("stored");
    if (event.type === "session.ended") this.events.emit(event.type);
    const { onEvent } = this.options;
    // A listener's fault is its own, and must not harm the run or the process.
    if (onEvent) (async () => onEvent(event))().catch((error) => process.emitWarning(`onEvent threw: ${error}`));
  }
}

function birthEvents(id: string, { config, definitions }: Setup): Event[] {
  const role = findRole(definitions.roles, config.agent);
  const traits = role ? traitsOf(role) : { role: config.agent };
  return [
    { type: "run.configured", config },
    { type: "session.created", session: id, parent: null, kind: "root", name: "leader", ...traits },
  ];
}

function reconfigured(state: TreeState, config: RunConfig): Event[] {
  const same = isDeepStrictEqual(JSON.parse(JSON.stringify(state.config)), JSON.parse(JSON.stringify(config)));
  return same ? [] : [{ type: "run.configured", config }];
}
