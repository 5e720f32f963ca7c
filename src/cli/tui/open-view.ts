import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "../../core/error-message.ts";
import type { StoredEvent } from "../../core/events.ts";
import { UsageError } from "../../core/usage-error.ts";
import { costOf, shortId, statusOf } from "../format.ts";
import { watchForInterruption } from "../interruption.ts";
import { resumeCommand } from "../summary.ts";
import { stderr, styled } from "../terminal.ts";
import { Controls } from "./controls.ts";
import { frame } from "./frame.ts";
import { readKeyboard } from "./keyboard.ts";
import type { Owner } from "./owner.ts";
import { Screen } from "./screen.ts";
import { View, type ViewOptions } from "./view.ts";
import { hasEnded, isUnderWay, whyReadOnly } from "./watch.ts";

const POLL_MS = 100;

/**
 * Takes over the terminal until the user leaves. With an `owner` it can run the tree too, and then pauses it on leaving.
 * A pane has none, and also closes when its teammate ends or `isOrphaned` says so.
 */
export async function openView(options: ViewOptions & { isOrphaned?: () => boolean }, owner?: Owner): Promise<void> {
  const view = new View(options);
  await view.watch.poll();
  await view.show(options.member ?? options.tree);

  const leaving = new AbortController();
  const leave = (reason = "you left the session"): void => leaving.abort(reason);
  const screen = new Screen((size) => frame(view, size));
  const complain = (problem: unknown): void => {
    view.notice = styled("red", errorMessage(problem));
    screen.update();
  };
  const controls = new Controls(view, owner, leave);
  const releaseKeyboard = readKeyboard(
    (input) => {
      if ("key" in input && input.key === "ctrl+l") return screen.repaint();
      controls.take(input).then(screen.update, complain);
      screen.update();
    },
    () => leave("the terminal was closed"),
  );
  const signals = watchForInterruption();
  void signals.interrupted.then(({ reason }) => leave(reason));
  view.onChange = screen.update;
  if (owner) owner.onProblem = complain;

  try {
    for (const keepUp = keeperOf(view, owner); !leaving.signal.aborted; await sleep(POLL_MS)) {
      const before = view.watch.team;
      await keepUp().catch(complain);
      if (view.watch.team !== before || view.inView?.state === "running") screen.update();
      if (options.pane && (options.isOrphaned?.() || !view.inView || hasEnded(view.inView))) leave();
    }
  } finally {
    view.close();
    releaseKeyboard();
    screen.close();
    await Promise.resolve(owner?.close(leaving.signal.reason)).finally(signals.dispose);
  }
  if (!options.pane && view.watch.team) await printFarewell(options);
}

/** Gives a function that brings a view up to date. */
function keeperOf(view: View, owner: Owner | undefined): () => Promise<void> {
  /** The user has given a tree that had stopped something to do, as from one of its panes. */
  let called = false;
  return async () => {
    const events = await view.watch.poll();
    if (events.length) await view.transcript.catchUp();
    // The socket may be missing, and this process needs none for its own run.
    if (owner?.running) view.draft = owner.onlookers?.relay.drafts.get(view.member);
    view.updateQuestion();
    for (const event of events) {
      if (event.type === "problem.reported") view.notice = styled("yellow", event.message);
      if (event.type === "run.started" || event.type === "run.ended") called = false;
      // Between runs, another process may stop a teammate.
      if (event.type === "session.ended") owner?.onlookers?.panes?.update();
      called ||= isFromUser(event);
    }
    const run = view.watch.team?.run;
    if (!called || !run || run.live || !owner?.onlookers) return;
    called = false;
    if (!isUnderWay(run)) owner.start().catch(owner.onProblem);
  };
}

function isFromUser(event: StoredEvent): boolean {
  return event.type === "approval.answered" || (event.type === "mail.sent" && event.from === "user");
}

async function printFarewell({ sessions, tree }: ViewOptions): Promise<void> {
  const run = await sessions.read(tree);
  const id = shortId(tree);
  stderr.line(`Session ${id} is `, statusOf(run.status), `; cost ${costOf(run.usage)}`);
  stderr.line("Open it again with: ", styled("bold", `teamloom attach ${id}`));
  if (!isUnderWay(run) && run.status !== "completed" && !whyReadOnly(run))
    stderr.line("Resume with: ", styled("bold", resumeCommand(run, {})));
}

export function requireTerminal(): void {
  if (process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== "dumb") return;
  throw new UsageError(
    'This needs a terminal. Without one, use `teamloom run "<brief>"` or `teamloom events --follow`.',
  );
}
