import type { RunStatus } from "../core/events.ts";
import type { LiveEvent } from "../runtime/host.ts";
import type { OwnedTree } from "../runtime/owned-tree.ts";
import { AlreadyRunning } from "../runtime/runtime.ts";
import { isHeld } from "../runtime/takeover.ts";
import { LeaseLost } from "../store/leases.ts";
import { StoreError } from "../store/store-error.ts";
import { turn } from "../workspace/turns.ts";
import type { Backend } from "./backend.ts";
import type { ProgressEvent, Runner } from "./dispatcher.ts";
import { SERVER_LIMITS } from "./limits.ts";
import { redactText, SecretFilter } from "./secret-filter.ts";
import { reopen } from "./session-options.ts";
import { prepareWorkspace } from "./workspaces.ts";

type Publish = (event: ProgressEvent) => void;

/** Runs the server's trees in this process, with no HTTP: `serve` and `worker` both use it. */
export function createRunner(backend: Backend): Runner {
  const draining = new AbortController();
  const underWay = new Set<{ stop: AbortController; done: Promise<void> }>();
  return {
    async run(id, onProgress) {
      if (draining.signal.aborted) return;
      const stop = new AbortController();
      const run = { stop, done: runTree(backend, id, onProgress, stop.signal) };
      underWay.add(run);
      await run.done.finally(() => underWay.delete(run));
    },
    async drain() {
      draining.abort();
      for (const { stop } of underWay) stop.abort();
      await Promise.allSettled([...underWay].map(({ done }) => done));
    },
    unfinished: () => backend.launches.unfinished(),
  };
}

async function runTree(backend: Backend, id: string, publish: Publish, drained: AbortSignal): Promise<void> {
  const { runtime, store, launches, vaults, log } = backend;
  const isDue = async (): Promise<boolean> => {
    const tree = await store.catalogue.tree(id);
    return tree !== undefined && isUnfinished(tree.status) && !isHeld(tree.holder) && !drained.aborted;
  };
  let secrets: Record<string, string> = {};
  try {
    await turn();
    if (!(await isDue())) return;
    const plan = await launches.planOf(id);
    secrets = await vaults.secretsOf(plan?.vaultIds ?? []);
    if (plan && (await launches.pendingFilesOf(id))) {
      await runtime.holding(id, (tree) =>
        whileWanted(tree, drained, (signal) => prepareWorkspace(backend, tree, plan, signal)),
      );
      if (!(await isDue())) return;
    }
    await turn();
    const session = await reopen(backend, id, { onEvent: relay(secrets, publish) });
    const requeue = (): void => void session.pause("the server is restarting", "queued").catch(() => {});
    try {
      if (drained.aborted) return;
      log.info({ session: id }, "run started");
      const result = session.resume({ unfinished: true });
      drained.addEventListener("abort", requeue);
      const { status, usage } = await result;
      log.info({ session: id, status, usage }, "run ended");
    } finally {
      await session.close();
    }
  } catch (error) {
    if (error instanceof StoreError) throw error;
    if (error instanceof LeaseLost || error instanceof AlreadyRunning || !(await isDue())) return;
    const reason = redactText(secrets, `The session could not start. ${(error as Error).message}`);
    log.warn({ session: id, reason }, "run failed to start");
    await runtime.holding(id, async (tree) => {
      if (isUnfinished(tree.state.status)) tree.append([{ type: "run.ended", status: "failed", reason }]);
    });
  }
}

function isUnfinished(status: RunStatus): boolean {
  return status === "queued" || status === "running";
}

/** Does work that ends with a drain, a cancel, a lost lease or the limit on setting up. */
async function whileWanted(
  tree: OwnedTree,
  drained: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  if (!isUnfinished(tree.state.status)) return;
  const stop = new AbortController();
  const late = new Error(`Its workspace was not ready after ${SERVER_LIMITS.setupMs / 60_000} minutes.`);
  const timer = setTimeout(() => stop.abort(late), SERVER_LIMITS.setupMs);
  tree.driver = {
    folded: () => isUnfinished(tree.state.status) || stop.abort(),
    broken: (error) => stop.abort(error),
    settle() {},
    committed() {},
  };
  await work(AbortSignal.any([drained, stop.signal])).finally(() => clearTimeout(timer));
}

/** Passes on a run's progress without its secrets, and with its place among the stored events. */
function relay(secrets: Record<string, string>, publish: Publish): (event: LiveEvent) => void {
  const filters = new Map<string, SecretFilter>();
  let after = 0;
  return (event) => {
    if (event.type !== "model.progress") {
      after = event.seq;
      if (event.type === "model.replied") filters.delete(event.session);
      return;
    }
    const { session, progress } = event;
    if (progress.type === "retry") {
      filters.delete(session);
      publish({ ...event, after, progress: { ...progress, reason: redactText(secrets, progress.reason) } });
      return;
    }
    const filter = filters.get(session) ?? new SecretFilter(secrets);
    filters.set(session, filter);
    const text = filter.push(progress.text);
    if (text) publish({ ...event, after, progress: { ...progress, text } });
  };
}
