import type { Role } from "../core/role.ts";
import type { Definitions } from "../definitions/definitions.ts";
import type { SessionOptions } from "./options.ts";

const DEFAULT_TASKS = 4;

const ADVICE = `Before you work on a request, compare it with the roles listed below. Hand each part that a role's description fits to that role with delegate, independent parts in one reply, and then merge their results, evidence and risks. If no role fits, do the work yourself.`;

/** How many children an agent may start for one request, if `autoDelegation` is on. */
export function autoTasks({ autoDelegation }: SessionOptions): number | undefined {
  return autoDelegation?.enabled ? (autoDelegation.maxTasks ?? DEFAULT_TASKS) : undefined;
}

/** The definitions as `autoDelegation` and `planningMode` change them. */
export function steered(definitions: Definitions, leader: Role, options: SessionOptions): Definitions {
  const roles = definitions.roles.map((role): Role => {
    if (role === leader && options.autoDelegation) return { ...role, prompt: advised(role.prompt, autoTasks(options)) };
    return role.name === "plan" && options.planningMode === "disabled" ? { ...role, hidden: true } : role;
  });
  return { ...definitions, roles };
}

/** The prompt of a session that is continued may already end with the advice. */
function advised(prompt: string, tasks: number | undefined): string {
  const [own = ""] = prompt.split(ADVICE);
  const advice = tasks === undefined ? "" : `${ADVICE} Start at most ${tasks}.`;
  return [own.trimEnd(), advice].filter(Boolean).join("\n\n");
}
