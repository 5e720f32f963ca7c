import type { Board } from "./board.ts";
import type { Cast } from "./cast.ts";
import { enqueue, resume, send, stream } from "./conversation.ts";
import { HostBoard } from "./host-board.ts";
import { Launcher } from "./launcher.ts";
import { checkOptions, type SessionOptions } from "./options.ts";
import type { RunResult, SendOptions, StreamEvent } from "./result.ts";
import type { Setup } from "./setup.ts";

/** A conversation with an agent and the team that it leads. It holds its tree only while a run is under way. */
export class Session {
  readonly board: Board;
  readonly #launcher: Launcher;

  /** Use `agent.session()`. */
  constructor(dir: string | undefined, cast: Cast, options: SessionOptions) {
    checkOptions(options);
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
  resume<Structured = unknown>(options: SendOptions<Structured> = {}): Promise<RunResult<Structured>> {
    return resume(this.#launcher, options);
  }

  /** Stores an input, or the wish to go on, and leaves the run `queued` for whichever process calls `resume()`. */
  enqueue(text?: string): Promise<void> {
    return enqueue(this.#launcher, text);
  }

  /** Stops the run where it is, so that it can be resumed. `queued` asks for that to happen by itself. */
  async pause(reason = "paused by the program", status: "paused" | "queued" = "paused"): Promise<void> {
    const run = await this.#launcher.running();
    run?.end(status, reason);
    await run?.done;
  }

  /** Pauses a run that is under way, and lets go of the store. */
  close(): Promise<void> {
    return this.#launcher.close();
  }
}
