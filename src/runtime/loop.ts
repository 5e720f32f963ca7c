import { whyOutOfTurns } from "../core/budget.ts";
import { askAll } from "../core/crew.ts";
import { curbRepeats } from "../core/repeats.ts";
import { giveUpEvents } from "../core/stopping.ts";
import { finishTurn, unfinishedTurn } from "../core/turn.ts";
import { ModelError } from "../models/model.ts";
import { turn } from "../workspace/turns.ts";
import { runCalls } from "./calls.ts";
import { compact, isNearlyFull } from "./compaction.ts";
import { objectionToFinishing } from "./gates.ts";
import { callModel } from "./model-call.ts";
import { renderInbox } from "./prompts/inbox.ts";
import type { Actor } from "./stage.ts";

const OVERFLOW_RETRIES = 3;

/** The one agent loop. It looks at the state and does the next thing, so resuming is the same as going on. */
export async function drive(actor: Actor): Promise<void> {
  const { session, signal, stage } = actor;
  await stage.workplace?.prepare(session);
  for (await turn(); !signal.aborted; await turn()) {
    if (session.turn === "thinking") await think(actor);
    else if (session.turn === "calling") await runCalls(actor);
    else await finish(actor);
  }
}

async function think(actor: Actor): Promise<void> {
  const { state, session, kit } = actor;
  // The request has to wait for this commit anyway, and the scheduler's moves that go with it may bring mail.
  if (session.history.at(-1)?.role === "tool") await actor.stage.tree.committed();
  const curbed = curbRepeats(state, session);
  if (curbed.length) actor.append(curbed);
  deliverInbox(actor);
  const outOfTurns = whyOutOfTurns(state, session, kit.role.maxTurns);
  if (outOfTurns) return actor.append(giveUpEvents(state, session, outOfTurns));

  if (isNearlyFull(actor)) await compact(actor, 0);
  for (let refusals = 1; ; refusals++) {
    try {
      const { system, tools, cacheKey, role } = kit;
      await callModel(actor, "reply", { system, tools, cacheKey, effort: role.effort, history: session.history });
      return;
    } catch (error) {
      const overflowed = error instanceof ModelError && error.fault === "overflow";
      if (!overflowed || refusals > OVERFLOW_RETRIES || !(await compact(actor, refusals))) throw error;
    }
  }
}

function deliverInbox({ state, session, kit, signal, append }: Actor): void {
  signal.throwIfAborted();
  if (!session.inbox.length) return;
  const { text, fresh } = renderInbox(state, session, kit.room);
  // The scheduler may not have seen the newest requests yet, and never will once they have left the inbox.
  append([
    ...askAll(state, session),
    { type: "inbox.delivered", session: session.id, text, fresh: fresh || undefined },
  ]);
}

async function finish(actor: Actor): Promise<void> {
  const { state, session } = actor;
  const instead = unfinishedTurn(state, session) ?? (await objectionToFinishing(actor));
  // News may have come in while the gates ran.
  actor.append(instead?.length ? instead : (unfinishedTurn(state, session) ?? finishTurn(state, session)));
}
