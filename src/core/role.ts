import type { Isolation, PermissionMode, TeamMode } from "./config.ts";

export type Effort = "low" | "medium" | "high" | "xhigh" | "max";

/** How an agent's own `ask` is settled. The run's `ask` always goes to the user. */
export type ConfirmationInheritance = "auto_approve" | "deny_on_ask" | "inherit_parent";

/** An agent's definition. It means the same as leader, teammate or child. */
export interface Role {
  name: string;
  description: string;
  prompt: string;
  /** The file that it came from, `built-in` or `code`. */
  source: string;
  /** `provider/id` or an alias such as `sonnet`. Absent: inherited. */
  model?: string;
  /** Rules such as `read` or `bash(cargo test*)`; whatever they do not cover is denied. `null` inherits every tool. */
  tools: string[] | null;
  /** Deny rules. */
  disallowedTools: string[];
  /** Further rules of the agent's own, for roles defined in code. */
  permissions?: { allow?: string[]; ask?: string[]; deny?: string[]; defaultDecision?: "allow" | "ask" | "deny" };
  /** Narrows the run's mode for this agent, and never widens it. `plan` makes a read-only role. */
  permissionMode?: PermissionMode;
  confirmationInheritance?: ConfirmationInheritance;
  effort?: Effort;
  /** Model calls for one assignment, job or turn. */
  maxTurns?: number;
  /** Skills whose text is part of the prompt. */
  skills?: string[];
  /** Servers that it gets besides the shared ones, as keys of `Definitions.mcpServers`. */
  mcpServers?: string[];
  isolation?: Isolation;
  color?: string;
  /** Defaults for a run that this role leads. */
  team?: { mode?: TeamMode; size?: number };
  /** Left out of what models are told about roles, but usable by name. */
  hidden?: boolean;
  /** Makes it the leader of a fixed set of members. */
  crew?: Crew;
}

/** The members of a library `Team`, and how its leader uses them. */
export interface Crew {
  mode: "coordinate" | "route" | "collaborate" | "tasks";
  members: { name: string; role: string; crew?: Crew }[];
  maxIterations: number;
  shareMemberInteractions: boolean;
}

/** Names of members and roles match ignoring case and outer spaces. */
export function sameName(a: string, b: string): boolean {
  return a.trim().toLowerCase() === b.trim().toLowerCase();
}
