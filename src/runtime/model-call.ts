import { whyOverBudget } from "../core/budget.ts";
import type { Event } from "../core/events.ts";
import type { Usage } from "../core/usage.ts";
import type { CallOptions, ModelRequest, Progress, Reply } from "../models/model.ts";
import { turn } from "../workspace/turns.ts";
import { type Actor, Pause } from "./stage.ts";
import { traced } from "./tracing.ts";

/** Asks the session's model. A `reply` joins its history and is streamed live; an `aside` is only paid for. */
export function callModel(actor: Actor, purpose: "reply" | "aside", request: ModelRequest): Promise<Reply> {
  const { session, kit } = actor;
  const replied = ({ parts, usage, flaw }: Reply): Event => {
    return { type: "model.replied", session: session.id, model: kit.model.name, parts, usage, flaw };
  };
  return paidCall(actor, (options) => kit.model.reply(request, options), purpose === "reply" ? replied : undefined);
}

/** Every model call goes through here: after its events are stored, within the budget, and charged to the session. */
export async function paidCall<Result extends { usage: Usage }>(
  actor: Actor,
  call: (options: CallOptions) => Promise<Result>,
  record?: (result: Result) => Event,
): Promise<Result> {
  const { stage, state, session, kit, signal } = actor;
  await stage.tree.committed();
  await turn();
  signal.throwIfAborted();
  const overBudget = whyOverBudget(state, session, stage.underWay);
  if (overBudget) throw new Pause(overBudget);

  const onProgress = (progress: Progress): void => {
    actor.alive(progress.type === "retry" ? progress.delayMs : 0);
    if (record || progress.type === "retry")
      stage.host.observe({ type: "model.progress", session: session.id, progress });
  };
  const model = kit.model.name;
  const charge = (usage: Usage): Event => ({ type: "model.consulted", session: session.id, model, usage });
  stage.underWay++;
  return traced("chat", model, { "gen_ai.request.model": model, "gen_ai.agent.name": session.name }, async (span) => {
    try {
      const result = await call({ signal, onProgress, onWaste: (usage) => actor.append([charge(usage)]) });
      const { usage } = result;
      const inputTokens = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
      span.setAttributes({
        "gen_ai.usage.input_tokens": inputTokens,
        "gen_ai.usage.output_tokens": usage.outputTokens,
      });
      actor.append([record?.(result) ?? charge(usage)]);
      return result;
    } finally {
      stage.underWay--;
    }
  });
}
