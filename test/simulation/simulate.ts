import assert from "node:assert/strict";
import { setImmediate as nextTick } from "node:timers/promises";
import { vi } from "vitest";
import { commandsAbout } from "../../src/core/moves.fixture.ts";
import type { Command, RunResult, SessionOptions, StoredEvent } from "../../src/index.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";
import { connect } from "../../src/sdk/connection.ts";
import { Session } from "../../src/sdk/session.ts";
import { castFor } from "./cast.ts";
import { Chance } from "./chance.ts";
import { Players } from "./players.ts";
import { Provider, pause } from "./provider.ts";

/** Far more than any seed needs: a run that gets this far is in a livelock, or hangs. */
const MOST_REQUESTS = 1500;
const MOST_SILENT_SECONDS = 5000;
const CRASH = new Error("The process died.");

/** One seed's life: a brief, and then crashes, commands and resumptions until the run has its ending. */
export class Simulation {
  readonly players;
  readonly provider;
  /** What the world outside the journal has seen. */
  readonly changes: string[] = [];
  readonly observed: StoredEvent[] = [];
  readonly acknowledged: string[] = [];
  readonly crashes: string[] = [];
  readonly results: RunResult[] = [];
  readonly #chance;
  readonly #cast;
  readonly #options: SessionOptions;
  readonly #runtime;
  #commands;
  #id: string | undefined;

  /** Plays a seed on a store of its own. The clock must be fake. */
  static async play(seed: number, env: NodeJS.ProcessEnv) {
    const { runtime, release } = await connect({ store: ":memory:" });
    // Retries are jittered, and a seed must play the same way each time.
    const random = vi.spyOn(Math, "random").mockReturnValue(0.5);
    try {
      const simulation = new Simulation(new Chance(seed), runtime, env);
      const id = await simulation.#live();
      const journal: StoredEvent[] = [];
      for await (const page of runtime.store.journal.replay(id)) journal.push(...page);
      const views = await runtime.store.catalogue.views(id, "run", "session", "task", "post", "approval", "usage");
      return { simulation, id, journal, views };
    } finally {
      random.mockRestore();
      await release();
      vi.clearAllTimers();
    }
  }

  private constructor(chance: Chance, runtime: Runtime, env: NodeJS.ProcessEnv) {
    this.#chance = chance;
    this.#runtime = runtime;
    const habit = chance.pick(["diligent", "diligent", "diligent", "mute", "chatty"] as const);
    this.players = new Players(chance, chance.pick([3, 10, 20, 40, 80]), habit);
    this.provider = new Provider(chance, this.players, chance.pick([0, 2, 6]));
    this.#cast = castFor(chance, this.provider.model, this.changes);
    this.#commands = chance.pick([0, 2, 6]);
    const confirm = () => pause(chance.below(20)).then(() => !chance.oneIn(3));
    this.#options = {
      store: ":memory:",
      env,
      team: { mode: chance.pick(["auto", "on"]), size: chance.pick([1, 2, 4]) },
      maxParallelTasks: chance.pick([1, 2, 8]),
      permissions: { mode: chance.oneIn(3) ? "ask" : "default" },
      planApproval: chance.oneIn(5) ? "user" : "leader",
      confirm: chance.pick([undefined, "wait", confirm] as const),
      onEvent: (event) => void ("seq" in event && this.observed.push(event)),
    };
    this.#planCrashes(chance.pick([0, 0, 1, 3]));
  }

  /** A crash loses all that is in memory. It comes just before a commit is stored, or just after. */
  #planCrashes(crashes: number) {
    const { journal } = this.#runtime.store;
    const append = journal.append.bind(journal);
    journal.append = async (batch) => {
      if (batch.birth || this.crashes.length === crashes || !this.#chance.oneIn(15)) return append(batch);
      const when = this.#chance.pick(["before", "after"]);
      this.crashes.push(when);
      if (when === "after") await append(batch);
      throw CRASH;
    };
  }

  async #live() {
    const chance = this.#chance;
    let calls = chance.oneIn(8) ? 1 + chance.below(20) : MOST_REQUESTS;
    let followUps = chance.pick([0, 0, 1]);
    for (let input: string | undefined = this.players.mark(), runs = 0; ; runs++) {
      assert(runs < 200, "resuming gets nowhere");
      const result = await this.#run(input, calls);
      const id = this.#id as string;
      [input, calls] = [undefined, 2 * MOST_REQUESTS];
      if (result) this.results.push(result);
      const settled = result && ["completed", "incomplete", "cancelled"].includes(result.status);
      if (settled && !followUps--) return id;
      if (settled && chance.oneIn(2)) input = this.players.mark();
      if (result?.reason?.includes("the next is not due in time")) vi.setSystemTime(Date.now() + 86_400_000);

      const { approval } = await this.#runtime.store.catalogue.views(id, "approval");
      for (const { approval_id, status } of approval) {
        if (status === "pending") await this.#send({ type: "answer", approval: approval_id, allow: !chance.oneIn(3) });
      }
      if (chance.oneIn(2)) await this.#meddle();
    }
  }

  /** Runs the tree until it has a status, a fake second to each turn of the event loop. Gives nothing after a crash. */
  async #run(input: string | undefined, calls: number) {
    const session = new Session(undefined, this.#cast, { ...this.#options, sessionId: this.#id, budget: { calls } });
    this.#id = session.id;
    await session.prepare();
    let over = false;
    const result = (input ? session.send(input) : session.resume()).catch(unlessCrash).finally(() => {
      over = true;
    });
    result.catch(() => {});
    const commands = [];
    try {
      for (let silent = 0, heard = 0; !over; await nextTick()) {
        const run = this.#runtime.runOf(session.id);
        if (!run?.active) continue;
        [silent, heard] = [heard === this.observed.length ? silent + 1 : 0, this.observed.length];
        assert(silent < MOST_SILENT_SECONDS, "the run hangs");
        assert(this.provider.model.requests.length < MOST_REQUESTS, "the run goes on without end");
        vi.advanceTimersByTime(1000);
        const held = [...run.tree.state.live].find(({ held }) => held);
        if (held && this.#chance.oneIn(30))
          commands.push(this.#send({ type: "message", to: held.id, text: this.players.mark() }));
        else if (run.tree.born && this.#chance.oneIn(40)) commands.push(this.#meddle());
      }
      await Promise.all(commands);
      if (input && (await result)) this.acknowledged.push(input);
      return await result;
    } finally {
      await session.close();
    }
  }

  async #meddle() {
    if (this.#commands-- <= 0) return;
    const live = this.#runtime.runOf(this.#id as string)?.tree.state.live ?? [];
    const member = this.#chance.pick(["leader", "ann", "self-1", ...[...live].map(({ id }) => id)]);
    await this.#send(this.#chance.pick(commandsAbout(member, this.players.mark())));
  }

  async #send(command: Command) {
    const result = await this.#runtime.command(this.#id as string, command).catch(unlessCrash);
    if (result?.ok && command.type === "message") this.acknowledged.push(command.text);
  }
}

function unlessCrash(error: unknown) {
  if (error !== CRASH) throw error;
  return undefined;
}
