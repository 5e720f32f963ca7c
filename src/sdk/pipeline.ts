import { z } from "zod";
import { errorMessage } from "../core/error-message.ts";
import { callback, callOptions, checked, count } from "./checked.ts";
import type { AgentStepSpec, CallOptions, PipelineStage, StepOutcome } from "./delegation.ts";
import { failure, laneOf, MAX_LANES, outcomesOf, startLanes, stepSpec } from "./lanes.ts";
import type { Launcher } from "./launcher.ts";
import { onAbort } from "./on-abort.ts";

/** A timer cannot be set beyond 24 days. */
const pipelineOptions = callOptions.extend({ timeoutMs: count.max(2 ** 31 - 1).default(30_000) });

interface Chain<Item> {
  launcher: Launcher;
  stages: PipelineStage<Item>[];
  timeoutMs: number;
  /** The caller's signal, which cancels steps. */
  cancelled: AbortSignal | undefined;
  /** That, or the run's stopping, after which no step may set it going again. */
  halted: AbortSignal;
}

export async function pipeline<Item>(
  launcher: Launcher,
  items: readonly Item[],
  stages: PipelineStage<Item>[],
  options: number | (CallOptions & { timeoutMs?: number }),
): Promise<(StepOutcome | null)[]> {
  checked("items", z.array(z.unknown()).max(MAX_LANES), items);
  checked("stages", z.array(callback), stages);
  const given = typeof options === "number" ? { timeoutMs: options } : options;
  const { signal, timeoutMs } = checked("option", pipelineOptions, given);
  signal?.throwIfAborted();
  const stop = await launcher.approach(enrol(launcher));
  const stopListening = onAbort(signal, () => stop.abort(signal?.reason));
  const chain = { launcher, stages, timeoutMs, cancelled: signal, halted: stop.signal };
  return Promise.all(items.map((item, place) => advance(chain, item, place))).finally(() => {
    stopListening();
    launcher.pipelines.delete(stop);
  });
}

async function enrol(launcher: Launcher): Promise<AbortController> {
  // How an earlier run ends is no reason to halt.
  await launcher.settled();
  await launcher.prepare();
  const stop = new AbortController();
  launcher.pipelines.add(stop);
  return stop;
}

async function advance<Item>(chain: Chain<Item>, item: Item, place: number): Promise<StepOutcome | null> {
  const { launcher, stages, cancelled, halted } = chain;
  let previous: StepOutcome | null = null;
  for (const [index, stage] of stages.entries()) {
    try {
      const spec = await inTime(chain, () => stage({ item, previous }));
      if (spec === null) break;
      checked("step", stepSpec, spec);
      const started = await startLanes(launcher, [laneOf(launcher, spec, place)], halted);
      [previous = null] = await outcomesOf(launcher, started, cancelled);
    } catch (error) {
      const why = errorMessage(error);
      return failure({ taskId: String(place + 1), agent: "" }, `Stage ${index + 1} did not start: ${why}`);
    }
    if (!previous?.success) break;
  }
  return previous;
}

async function inTime<Item>(
  { timeoutMs, halted }: Chain<Item>,
  stage: () => ReturnType<PipelineStage<Item>>,
): Promise<AgentStepSpec | null> {
  halted.throwIfAborted();
  let giveUp = (): void => {};
  const late = new Promise<never>((_, reject) => {
    giveUp = () => reject(halted.reason ?? new Error(`its callback took more than ${timeoutMs} ms.`));
  });
  const timer = setTimeout(giveUp, timeoutMs);
  const stopListening = onAbort(halted, giveUp);
  try {
    return await Promise.race([late, (async () => stage())()]);
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}
