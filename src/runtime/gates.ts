import { oneLine } from "../core/clip.ts";
import type { Event, PromptCause } from "../core/events.ts";
import { LIMITS } from "../core/limits.ts";
import { claimOf, isTeammate } from "../core/state.ts";
import { sendBack } from "../core/turn.ts";
import { objectionToCompleting, runCheck } from "./completion.ts";
import { Halt, hookVerdict } from "./hook-calls.ts";
import { readOutput, validatorFor } from "./output-schema.ts";
import type { Actor } from "./stage.ts";
import { ownCheckout } from "./workplace.ts";

/** Claude Code overrides a hook after as many. */
const HOOK_OBJECTIONS = 8;

type Gate = (actor: Actor) => Promise<string | undefined>;

const GATES: [PromptCause, Gate, number][] = [
  ["schema", answerFitsSchema, 2],
  ["merge", checkoutMerges, LIMITS.attempts],
  ["check", runPassesCheck, LIMITS.attempts],
  ["hook", hooksAgree, HOOK_OBJECTIONS],
];

/** The events that send a session back to work when a gate objects to its finishing, a bounded number of times. */
export async function objectionToFinishing(actor: Actor): Promise<Event[] | undefined> {
  try {
    for (const [cause, gate, times] of GATES) {
      const text = await gate(actor);
      if (text) return sendBack(actor.state, actor.session, { cause, text, times, failure: oneLine(text, 1000) });
    }
    return undefined;
  } catch (error) {
    if (error instanceof Halt) return error.events();
    throw error;
  }
}

async function answerFitsSchema({ stage, session }: Actor): Promise<string | undefined> {
  if (!session.schema) return undefined;
  const output = await readOutput(session.lastWords, validatorFor(session.schema, stage.host.schemas));
  return "fault" in output
    ? `The answer does not match the schema: ${output.fault}. Answer again with only the JSON.`
    : undefined;
}

/** Isolated work that belongs to no task is merged when its session is through with it. */
async function checkoutMerges({ stage, state, session, append }: Actor): Promise<string | undefined> {
  const { workplace } = stage;
  const name = ownCheckout(state, session);
  if (!workplace || !name || !(await workplace.keeps(name))) return undefined;
  const result = await workplace.merge(name, session);
  if ("conflict" in result) return result.conflict;
  append([{ type: "checkout.merged", session: session.id, files: result.files }]);
  await workplace.discard(name);
  return undefined;
}

async function runPassesCheck(actor: Actor): Promise<string | undefined> {
  const { stage, state, session } = actor;
  const { check } = state.config;
  if (session.kind !== "root" || !check || !stage.workplace) return undefined;
  const { workspace, confinement } = await stage.workplace.forUsersCommand(session);
  const failure = await runCheck(actor, check, workspace, confinement);
  return failure && `The run is not complete until the user's check passes. ${failure}`;
}

async function hooksAgree(actor: Actor): Promise<string | undefined> {
  const { state, session } = actor;
  const task = claimOf(state, session);
  if (task) return objectionToCompleting(actor, task);
  if (isTeammate(session)) {
    return (
      await hookVerdict(actor, { hook_event_name: "TeammateIdle", teammate_name: session.name, team_name: state.id })
    )?.block;
  }
  if (session.kind !== "root") return undefined;
  const fields = {
    stop_hook_active: Boolean(session.allowance.prompts.hook),
    last_assistant_message: session.lastWords,
  };
  return (await hookVerdict(actor, { hook_event_name: "Stop", ...fields }))?.block;
}
