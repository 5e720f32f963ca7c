import type { Event } from "../core/events.ts";
import { boardLedBy, type TreeState } from "../core/state.ts";
import { blockEvents } from "../core/stopping.ts";
import type { Verdict } from "../core/verdict.ts";
import type { Run } from "../runtime/run.ts";
import type { Launch, Launcher } from "./launcher.ts";

/** Adds the program's own jobs or tasks to a tree, and sets it running without a word to its leader. */
export function startWork(launcher: Launcher, { open, ...launch }: Launch): Promise<Run> {
  return launcher.start({
    ...launch,
    open(state, live, setup): Verdict {
      const verdict = open(state, live, setup);
      if (live) return verdict;
      return { ...verdict, events: [...holdBackCancelled(state), { type: "run.started" }, ...verdict.events] };
    },
  });
}

/** What a cancelled run left open must not start just because the tree runs again. */
function holdBackCancelled(state: TreeState): Event[] {
  if (state.status !== "cancelled") return [];
  return boardLedBy(state, state.id)
    .tasks.filter(({ status }) => status === "open")
    .flatMap((task) => blockEvents(task, "system", "The run was cancelled before this began."));
}

/** Runs one of the program's calls. `stopped` aborts, with the reason as text, if the run is paused, cancelled or fails. */
export async function asCall<Result>(
  launcher: Launcher,
  work: (stopped: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const call = new AbortController();
  launcher.calls.add(call);
  try {
    return await work(call.signal);
  } finally {
    launcher.calls.delete(call);
  }
}

export interface Watch {
  /** The name under which the launcher emits what may make `isOver` true. */
  topic: string;
  isOver(): boolean;
  signal: AbortSignal | undefined;
  /** The events that cancel the awaited work, and nothing else. */
  cancel(): Event[];
}

/** Resolves when some work in a run is over and stored, or else when the run is. */
export async function watch(launcher: Launcher, run: Run, { topic, isOver, signal, cancel }: Watch): Promise<void> {
  let look = (): void => {};
  const over = new Promise<void>((resolve) => {
    look = () => void (isOver() && resolve());
  });
  const abort = (): void => {
    if (run.active && !isOver()) run.tree.append(cancel());
    look();
  };
  launcher.events.on(topic, look);
  signal?.addEventListener("abort", abort);
  try {
    if (signal?.aborted) abort();
    look();
    await Promise.race([over, run.done]);
    await run.tree.committed();
    if (!run.active) await run.done;
  } finally {
    launcher.events.off(topic, look);
    signal?.removeEventListener("abort", abort);
  }
}
