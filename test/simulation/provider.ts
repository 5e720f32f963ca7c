import { ReadableStream } from "node:stream/web";
import { fails, type ScriptedModel, scripted } from "../../src/testing.ts";
import type { Chance } from "./chance.ts";
import type { Players } from "./players.ts";

const REFUSALS = {
  429: { status: 429, retryAfterSeconds: 3 },
  529: { status: 529 },
  "too long": { overflow: true },
  rejected: { status: 400 },
  "bad key": { status: 401 },
  outage: { status: 429, retryAfterSeconds: 86_400 },
};
const PASSING = ["429", "529", "too long", "cut", "silent"] as const;
const FAULTS = [...PASSING, ...PASSING, "rejected", "rejected", "bad key", "outage"] as const;

export function pause(seconds: number) {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
}

/** The strict scripted model behind a slow and unreliable connection. */
export class Provider {
  readonly model: ScriptedModel;
  /** The whole replies that it has sent. Each is numbered by its output tokens, so that a charge can be traced. */
  readonly served = new Set<number>();
  readonly faults: string[] = [];

  constructor(chance: Chance, players: Players, faults: number) {
    let replies = 0;
    const breaks = new Map<AbortSignal | undefined, string>();
    const strict = scripted(async (request) => {
      await pause(chance.pick([0, 0, 1, 2, 3, 8, 20]));
      request.signal.throwIfAborted();
      const fault = this.faults.length < faults && chance.oneIn(5) ? chance.pick(FAULTS) : undefined;
      if (fault) this.faults.push(fault);
      if (fault === "cut" || fault === "silent") breaks.set(request.signal, fault);
      else if (fault) return fails(REFUSALS[fault]);
      const usage = { inputTokens: 100, cacheReadTokens: 7, outputTokens: ++replies };
      if (!fault) this.served.add(replies);
      return players.reply(request).map((part) => ({ ...part, usage }));
    });

    this.model = {
      ...strict,
      async doStream(options) {
        const whole = await strict.doStream(options);
        const fault = breaks.get(options.abortSignal);
        if (!fault) return whole;
        async function* withoutItsEnd() {
          for await (const piece of whole.stream) if (piece.type !== "finish") yield piece;
          if (fault === "silent") await new Promise(() => {});
        }
        return { stream: ReadableStream.from(withoutItsEnd()) };
      },
    };
  }
}
