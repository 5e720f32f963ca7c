import type { Event } from "../core/events.ts";
import { giveUpEvents } from "../core/stopping.ts";
import { type HookCall, type HookVerdict, hasHooks, runHooks } from "./hooks.ts";
import type { Actor } from "./stage.ts";

type Fields<Call> = Call extends HookCall ? Omit<Call, "session_id" | "permission_mode" | "agent_type"> : never;

/** A hook has told a session to stop. */
export class Halt extends Error {
  override readonly name = "Halt";
  readonly events: () => Event[];

  constructor({ state, session }: Actor, why: string) {
    const reason = `A hook stopped ${session.name}: ${why}`;
    super(reason);
    this.events = () => [
      { type: "turn.interrupted", session: session.id, reason },
      ...giveUpEvents(state, session, reason),
    ];
  }
}

/** What the hooks for an event say, if it has any. Throws a `Halt` if they say to stop. */
export async function hookVerdict(actor: Actor, fields: Fields<HookCall>): Promise<HookVerdict | undefined> {
  const { stage, state, session, signal } = actor;
  const { hooks } = stage.host.definitions;
  const toolName = "tool_name" in fields ? fields.tool_name : undefined;
  if (!stage.workplace || !hasHooks(hooks, fields.hook_event_name, toolName)) return undefined;

  await stage.tree.committed();
  const { workspace, confinement } = await stage.workplace.forUsersCommand(session);
  const call = {
    ...fields,
    session_id: session.id,
    permission_mode: state.config.policy.mode,
    agent_type: session.role,
  };
  const verdict = await runHooks(hooks, call, { workspace, confinement, signal });
  for (const problem of verdict.problems) stage.report(problem);
  if (verdict.stop) throw new Halt(actor, verdict.stop);
  return verdict;
}
