import type { Event } from "../core/events.ts";
import type { TreeState } from "../core/state.ts";
import { stopEvents } from "../core/stopping.ts";
import type { Verdict } from "../core/verdict.ts";
import type { Run } from "../runtime/run.ts";
import type { Launch, Launcher } from "./launcher.ts";
import { onAbort } from "./on-abort.ts";

/** Starts the key of a job whose result only the call that started it can receive. */
export const FOR_ONE_CALL = "call-";

/** Adds the program's own jobs or tasks to a tree, and sets it running without a word to its leader. */
export function startWork(launcher: Launcher, { open, ...launch }: Launch): Promise<Run> {
  return launcher.start({
    ...launch,
    open(state, live, setup): Verdict {
      const verdict = open(state, live, setup);
      if (live) return verdict;
      return {
        ...verdict,
        events: [...stopOrphans(state), { type: "run.started" }, ...verdict.events],
      };
    },
  });
}

/** A call that was cut short by a pause or a crash has no caller any more, who will have asked again if need be. */
function stopOrphans(state: TreeState): Event[] {
  return [...state.live]
    .filter(({ job }) => job?.key.startsWith(FOR_ONE_CALL))
    .flatMap((orphan) => stopEvents(state, orphan, "system", "block"));
}

interface Watch {
  /** The name under which the launcher emits what may make `isOver` true. */
  topic: "stored" | "session.ended";
  isOver(): boolean;
  signal: AbortSignal | undefined;
  /** The events that cancel the awaited work, and nothing else. */
  cancel(): Event[];
}

/** Resolves when some work in a run is over and stored, or else when the run is. */
export async function watch(launcher: Launcher, run: Run, { topic, isOver, signal, cancel }: Watch): Promise<void> {
  let release = (): void => {};
  const over = new Promise<void>((resolve) => {
    release = resolve;
  });
  const look = (): void => void (isOver() && release());
  const abort = (): void => {
    if (run.active && !isOver()) run.tree.append(cancel());
    release();
  };
  launcher.events.on(topic, look);
  const stopListening = onAbort(signal, abort);
  try {
    look();
    await Promise.race([over, run.done]);
    await run.tree.stored();
    if (!run.active) await run.done;
  } finally {
    launcher.events.off(topic, look);
    stopListening();
  }
}
