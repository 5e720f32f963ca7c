import type { ToolCall } from "../core/messages.ts";
import { Refusal } from "../core/refusal.ts";
import { confinementOf } from "../permissions/confinement.ts";
import { namesHost } from "../permissions/named-hosts.ts";
import { ask, callerOf } from "./authorise.ts";
import { leaseOf, mergeWinners, submitTask } from "./completion.ts";
import { hookVerdict } from "./hook-calls.ts";
import { paidCall } from "./model-call.ts";
import type { Actor } from "./stage.ts";
import type { FullContext } from "./toolbox.ts";
import type { Place } from "./workplace.ts";

/** Everything that a tool may ask of the runtime, for one call. */
export function contextFor(actor: Actor, call: ToolCall, place: Place | undefined): FullContext {
  const { stage, state, session, kit, signal } = actor;
  const { definitions, env } = stage.host;
  return {
    signal,
    outputLimit: kit.room,
    takesImages: kit.model.takesImages,

    get workspace() {
      if (!place) throw new Refusal("This session has no folder.");
      return place.workspace;
    },
    get confinement() {
      return confinementOf(state.config.policy, callerOf(actor, place));
    },
    seen: (path) => session.seen.get(path),

    env,
    skills: definitions.skills,
    network: stage.host.network ?? { allowsPrivate: (host) => namesHost(state.config.policy, host) },
    async search(query) {
      const { model, search } = kit;
      if (search) return search(query, signal);
      const found = await paidCall(
        actor,
        (options) => model.search?.(query, options) ?? Promise.reject(new Refusal("No search.")),
      );
      return found.text;
    },

    state,
    session,
    roles: definitions.roles,
    // Call ids are unique within one history only, and a copy has many.
    callKey: `${session.id} ${session.usage.calls} ${call.id}`,
    leaseOf: (artifacts) => leaseOf(place, artifacts),
    submit: (task, outcome) => submitTask(actor, call.id, task, outcome),
    mergeWinners: (tasks) => mergeWinners(actor, tasks),
    askUser: (plan) => ask(actor, call.id, { what: `approve ${session.name}'s plan`, rules: [], plan }),
    async usableModel(name) {
      return (await stage.kits.models.get(stage.kits.resolve(name, kit.model.name))).name;
    },
    async objectionTo({ title, body }) {
      const label = `T${(state.boards.get(session.id)?.tasks.length ?? 0) + 1}`;
      const fields = { task_id: label, task_subject: title, task_description: body, team_name: state.id };
      return (await hookVerdict(actor, { hook_event_name: "TaskCreated", ...fields }))?.block;
    },
  };
}
