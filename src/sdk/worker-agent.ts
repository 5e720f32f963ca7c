import { z } from "zod";
import type { ConfirmationInheritance, Role } from "../core/role.ts";
import { sameName } from "../core/role.ts";
import { UsageError } from "../core/usage-error.ts";
import { BUILT_IN_ROLES } from "../definitions/built-in-roles.ts";
import type { LanguageModel } from "../models/models.ts";
import type { Tool } from "../tools/tool.ts";
import { type Cast, codeRole } from "./cast.ts";
import { checked, count, displayName, modelOrName, rules } from "./checked.ts";
import { toolList } from "./tool.ts";

/** Each kind of worker starts from a built-in role. */
const KINDS = {
  read_only: "explore",
  planner: "plan",
  implementer: "general",
  verifier: "verification",
  reviewer: "review",
  custom: "default",
} as const;

/** A role that the program defines for one session. */
export interface WorkerAgent {
  name: string;
  /** What a model reads when it picks a role. */
  description: string;
  /** Gives it a prompt and limits. Default: `custom`, which has neither. */
  kind?: keyof typeof KINDS;
  /** Replaces the prompt of its kind. */
  prompt?: string;
  /** Default: its parent's. */
  model?: string | LanguageModel;
  /** Model calls for one piece of work. */
  maxSteps?: number;
  /** Besides those of the session's agent. */
  tools?: Tool[];
  /** Its own rules. They narrow the session's, and never widen them. */
  permissions?: Role["permissions"];
  confirmationInheritance?: ConfirmationInheritance;
  /** Models are not told of it, but it can be used by name. */
  hidden?: boolean;
}

const workerAgent = z
  .strictObject({
    kind: z.enum(Object.keys(KINDS)),
    prompt: z.string(),
    model: modelOrName,
    maxSteps: count,
    tools: toolList,
    permissions: z
      .strictObject({ allow: rules, ask: rules, deny: rules, defaultDecision: z.enum(["allow", "ask", "deny"]) })
      .partial(),
    confirmationInheritance: z.enum(["auto_approve", "deny_on_ask", "inherit_parent"]),
    hidden: z.boolean(),
  })
  .partial()
  .extend({ name: displayName, description: z.string() });

export function castWorker(cast: Cast, worker: WorkerAgent): void {
  const { name } = checked("worker agent", workerAgent, worker);
  if (sameName(name, cast.leader.role ?? "default")) {
    throw new UsageError(`A worker agent cannot be called ${name}, which is the name of the session's own agent.`);
  }
  const { description, kind = "custom", maxSteps, permissions, confirmationInheritance, hidden } = worker;
  const base = BUILT_IN_ROLES.find((role) => role.name === KINDS[kind]);
  const role: Role = {
    ...codeRole(name, description, worker.prompt ?? base?.prompt),
    model: cast.nameFor(worker.model),
    maxTurns: maxSteps,
    permissionMode: kind === "reviewer" ? "plan" : base?.permissionMode,
    // A verifier runs commands, which may write, but it repairs nothing.
    disallowedTools: kind === "verifier" ? ["write", "edit"] : [],
    permissions,
    confirmationInheritance: confirmationInheritance ?? defaultInheritance(permissions),
    hidden,
  };
  cast.addRole(role, worker.tools);
}

/** Only the worker's own rules decide this, and not those that come with its kind. */
function defaultInheritance({ allow, deny }: WorkerAgent["permissions"] = {}): ConfirmationInheritance {
  return allow?.length || deny?.length ? "auto_approve" : "deny_on_ask";
}
