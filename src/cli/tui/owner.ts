import { once } from "node:events";
import type { LiveEvent } from "../../runtime/host.ts";
import type { Session } from "../../sdk/session.ts";
import type { Sessions } from "../../sdk/sessions.ts";
import type { Setup } from "../../sdk/setup.ts";
import { agentOptionsOf, sessionOptionsOf } from "../conduct.ts";
import { Onlookers } from "../onlookers.ts";
import type { RunFlags } from "../options.ts";

/** Runs a session in this process, whenever the person at its view gives it something to do. */
export class Owner {
  /** Set from the first run on. */
  onlookers: Onlookers | undefined;
  onProblem: (problem: unknown) => void = () => {};
  readonly #sessions: Sessions;
  readonly #flags: RunFlags;
  readonly #sessionId: string | undefined;
  #session: Promise<Session> | undefined;
  #running = false;
  readonly #starting = new Set<() => void>();

  /** Without `sessionId`, the session is a new one. */
  constructor(sessions: Sessions, flags: RunFlags, sessionId?: string) {
    this.#sessions = sessions;
    this.#flags = flags;
    this.#sessionId = sessionId;
  }

  get running(): boolean {
    return this.#running;
  }

  async prepare(): Promise<{ id: string; setup: Setup }> {
    const session = await this.#open();
    return { setup: await session.prepare(), id: session.id };
  }

  /** Gives the leader a message, or resumes. It resolves once that is stored, and the run goes on behind it. */
  async start(message?: string): Promise<void> {
    const [session, { id, setup }] = [await this.#open(), await this.prepare()];
    if (message === undefined && this.#running) return;
    const mode = this.#flags.teammateMode ?? setup.settings.teammateMode;
    this.onlookers ??= new Onlookers(this.#sessions, id, mode, (problem) => this.onProblem(problem));
    const begun = new Promise<void>((resolve) => this.#starting.add(resolve));
    const ended = (message === undefined ? session.resume() : session.send(message)).catch((error) => {
      this.#running = false;
      throw error;
    });
    await Promise.race([begun, ended]);
    ended.catch((error) => this.onProblem(error));
  }

  /** Pauses a run that is under way. */
  async close(reason: string): Promise<void> {
    const session = await this.#session;
    try {
      await session?.pause(reason);
    } finally {
      await Promise.all([session?.close(), this.onlookers?.close()]);
    }
  }

  /** The engine is loaded only when it is needed, which for `attach` is seldom. */
  #open(): Promise<Session> {
    const [flags, sessionId] = [this.#flags, this.#sessionId];
    this.#session ??= import("../../sdk/agent.ts").then(({ Agent }) =>
      new Agent(agentOptionsOf(flags)).session(sessionId ? undefined : (flags.cwd ?? "."), {
        ...sessionOptionsOf(flags),
        sessionId,
        // Answers come as commands, from any view. This only tells the run that a person is here, so that it waits.
        confirm: (_, settled) => once(settled, "abort").then(() => false),
        onEvent: (event) => this.#observe(event),
      }),
    );
    return this.#session;
  }

  #observe(event: LiveEvent): void {
    this.onlookers?.observe(event);
    if (event.type === "run.started" || event.type === "run.ended") this.#running = event.type === "run.started";
    if (event.type === "run.started" || (event.type === "mail.sent" && event.from === "user")) {
      for (const resolve of this.#starting) resolve();
      this.#starting.clear();
    }
  }
}
