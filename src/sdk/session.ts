import { randomUUID } from "node:crypto";
import { EventEmitter, on } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { ZodType } from "zod";
import { oneLine } from "../core/clip.ts";
import { obey, resumeEvents, whyUnsendable } from "../core/commands.ts";
import type { RunConfig } from "../core/config.ts";
import type { Event } from "../core/events.ts";
import { traitsOf } from "../core/jobs.ts";
import type { JsonObject } from "../core/messages.ts";
import { rootOf, type TreeState } from "../core/state.ts";
import { UsageError } from "../core/usage-error.ts";
import { accept, type Verdict } from "../core/verdict.ts";
import { findRole } from "../definitions/roles.ts";
import type { Host, LiveEvent } from "../runtime/host.ts";
import { readOutput, validatorFor } from "../runtime/output-schema.ts";
import type { Run } from "../runtime/run.ts";
import { jsonSchemaOf } from "../tools/tool.ts";
import type { Cast } from "./cast.ts";
import { configure, type Setup } from "./configure.ts";
import { type Connection, connect } from "./connection.ts";
import { homesOf, realFolder } from "./homes.ts";
import { checkOptions, type SessionOptions } from "./options.ts";
import { type RunResult, resultOf } from "./result.ts";
import { findSession } from "./sessions.ts";

export interface SendOptions<Structured = unknown> {
  /** Aborting cancels the run. */
  signal?: AbortSignal;
  /** A zod or JSON schema that the answer must match. A wrong answer is sent back twice. */
  outputSchema?: ZodType<Structured> | JsonObject;
}

export type StreamEvent<Structured = unknown> = LiveEvent | ({ type: "result" } & RunResult<Structured>);

/** A conversation with an agent and the team that it leads. It holds its tree only while a run is under way. */
export class Session {
  #id: string;
  #stored: boolean;
  readonly #dir: string | undefined;
  readonly #cast: Cast;
  readonly #options: SessionOptions;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #schemas = new Map<string, ZodType>();
  #connection: Promise<Connection> | undefined;
  #setup: Promise<Setup> | undefined;
  #starting: Promise<unknown> = Promise.resolve();
  #run: Run | undefined;
  #closed = false;

  /** Use `agent.session()`. */
  constructor(dir: string | undefined, cast: Cast, options: SessionOptions) {
    checkOptions(options);
    this.#dir = dir === undefined ? undefined : realFolder(dir);
    this.#cast = cast;
    this.#options = options;
    this.#id = options.sessionId ?? randomUUID();
    this.#stored = options.sessionId !== undefined;
  }

  get id(): string {
    return this.#id;
  }

  /** Works out how the next run will go, without starting it. Wrong settings are thrown here as a `UsageError`. */
  prepare(): Promise<Setup> {
    this.#setup ??= this.#configure().catch((error) => {
      this.#setup = undefined;
      throw error;
    });
    return this.#setup;
  }

  /** Gives the agent an input, and resolves when the run has a status. Sent during a run, it joins that run. */
  async send<Structured = unknown>(
    text: string,
    options: SendOptions<Structured> = {},
  ): Promise<RunResult<Structured>> {
    const unsendable = whyUnsendable(text);
    if (unsendable) throw new UsageError(unsendable);
    const schema = options.outputSchema && this.#register(options.outputSchema);
    const run = await this.#start(text, (state) => obey(state, { type: "message", text, schema }), options.signal);
    return this.#finish(run, options.signal);
  }

  /** Like `send`, giving each event as it happens and then the result. Leaving the loop early cancels the run. */
  async *stream<Structured = unknown>(
    text: string,
    options: SendOptions<Structured> = {},
  ): AsyncGenerator<StreamEvent<Structured>> {
    const left = new AbortController();
    const signal = options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal;
    const relay = new EventEmitter();
    const forward = (event: LiveEvent): boolean => relay.emit("event", event);
    const events = on(relay, "event", { close: ["end"] });
    this.#events.on("event", forward);
    const result = this.send(text, { ...options, signal }).finally(() => relay.emit("end"));
    const settled = result.catch(() => {});
    try {
      for await (const [event] of events) yield event;
      yield { type: "result", ...(await result) };
    } finally {
      this.#events.off("event", forward);
      left.abort();
      await settled;
    }
  }

  /** Goes on from where the session stopped, whatever stopped it. A completed one just gives its result again. */
  async resume<Structured = unknown>(options: SendOptions<Structured> = {}): Promise<RunResult<Structured>> {
    if (!this.#stored) throw new UsageError("This session has not begun, so there is nothing to resume.");
    if (options.outputSchema) this.#register(options.outputSchema);
    return this.#finish(await this.#start("", undefined, options.signal), options.signal);
  }

  /** Stores an input, or the wish to go on, and leaves the run `queued` for whichever process calls `resume()`. */
  async enqueue(text?: string): Promise<void> {
    const queued: Event = { type: "run.ended", status: "queued" };
    const input = text === undefined ? undefined : (state: TreeState) => obey(state, { type: "message", text });
    await (await this.#start(text ?? "", input, undefined, queued)).done;
  }

  /** Stops the run where it is, so that it can be resumed. `queued` asks for that to happen by itself. */
  async pause(reason = "paused by the program", status: "paused" | "queued" = "paused"): Promise<void> {
    await this.#starting;
    this.#run?.end(status, reason);
    await this.#run?.done;
  }

  /** Pauses a run that is under way, and lets go of the store. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await Promise.allSettled([this.pause("the session was closed"), this.#setup]);
    const connection = await this.#connection?.catch(() => undefined);
    await connection?.release();
  }

  #connect(): Promise<Connection> {
    if (this.#closed && !this.#connection) throw new UsageError("The session is closed.");
    this.#connection ??= connect(this.#options);
    return this.#connection;
  }

  async #configure(): Promise<Setup> {
    const { catalogue } = (await this.#connect()).runtime.store;
    const sources = { cwd: this.#dir ?? null, cast: this.#cast, options: this.#options, catalogue };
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

  /** Starts a run with `input`'s events, or adds them to the run that is under way. Starts happen one after another. */
  #start(
    title: string,
    input: ((state: TreeState) => Verdict) | undefined,
    signal?: AbortSignal,
    ending?: Event,
  ): Promise<Run> {
    if (this.#closed) throw new UsageError("The session is closed.");
    const started = this.#starting.then(async () => {
      const setup = await this.prepare();
      const { runtime } = await this.#connect();
      signal?.throwIfAborted();
      const birth = this.#stored
        ? undefined
        : {
            config: setup.config,
            title: oneLine(title.slice(0, 2000).replaceAll("\0", ""), 200),
            opening: birthEvents(this.#id, setup),
          };
      const open = (state: TreeState, live: boolean): Verdict => {
        if (live && runtime.runOf(this.#id) !== this.#run)
          throw new UsageError(`Session ${this.#id} is already running.`);
        const verdict = input?.(state) ?? accept("");
        if (live) return verdict;
        const starting = resumeEvents(state, verdict.events);
        const events = [
          ...reconfigured(state, setup.config),
          ...starting,
          ...(ending && starting.length ? [ending] : []),
        ];
        return { ...verdict, events };
      };
      const run = await runtime.start({ id: this.#id, birth, host: this.#host(setup), open });
      this.#stored = true;
      this.#run = run;
      const forget = (): void => {
        if (this.#run === run) [this.#run, this.#setup] = [undefined, undefined];
      };
      run.done.then(forget, forget);
      return run;
    });
    this.#starting = started.catch(() => {});
    return started;
  }

  async #finish<Structured>(run: Run, signal: AbortSignal | undefined): Promise<RunResult<Structured>> {
    const cancel = (): void => {
      if (run.active) run.tree.append(obey(run.tree.state, { type: "cancel" }).events);
    };
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    const state = await run.done.finally(() => signal?.removeEventListener("abort", cancel));
    const result = resultOf(state);
    const { schema } = rootOf(state);
    const read = schema && (await readOutput(result.output, validatorFor(schema, this.#schemas)));
    return read && "value" in read ? { ...result, structured: read.value as Structured } : result;
  }

  #register(schema: ZodType | JsonObject): JsonObject {
    const json = schema instanceof ZodType ? jsonSchemaOf(schema) : schema;
    this.#schemas.set(JSON.stringify(json), schema instanceof ZodType ? schema : validatorFor(json));
    return json;
  }

  #host({ definitions, settings }: Setup): Host {
    const { env = process.env, confirm = "deny", onEvent, variables, secrets, network } = this.#options;
    const { models, tools } = this.#cast;
    const observe = (event: LiveEvent): void => {
      this.#events.emit("event", event);
      // A listener's fault is its own, and must not harm the run or the process.
      if (onEvent) (async () => onEvent(event))().catch((error) => process.emitWarning(`onEvent threw: ${error}`));
    };
    return {
      definitions,
      settings,
      env,
      ...homesOf(env),
      approvals: confirm,
      variables,
      secrets,
      network,
      observe,
      models,
      tools,
      schemas: this.#schemas,
    };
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
