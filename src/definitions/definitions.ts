import type { Role } from "../core/role.ts";

export interface Skill {
  name: string;
  description: string;
  body: string;
  /** Holds the files that the body refers to. */
  directory: string;
  /** Left out of the list that models choose from. */
  hidden?: boolean;
}

/** Strings keep their `${VAR}` references until the server starts, so that no secret of the environment is stored. */
export type McpServer = { shared: boolean; timeoutSeconds?: number } & (
  | { type: "stdio"; command: string; args: string[]; env: Record<string, string> }
  | { type: "http" | "sse"; url: string; headers: Record<string, string> }
);

export type HookEvent = "PreToolUse" | "PostToolUse" | "TaskCreated" | "TaskCompleted" | "TeammateIdle" | "Stop";

export interface Hook {
  event: HookEvent;
  /** A regular expression over tool names. Absent: every tool. */
  matcher?: string;
  command: string;
  timeoutSeconds: number;
  /** Only the user's own settings can grant this. */
  unsandboxed: boolean;
}

/** What a run takes from the user's and the project's files. It is frozen when the run starts. */
export interface Definitions {
  roles: Role[];
  /** `AGENTS.md` and `CLAUDE.md` with their imports, outermost first. */
  instructions: { path: string; text: string }[];
  skills: Skill[];
  /** Every agent gets the `shared` ones; the others are for the roles that name them. */
  mcpServers: Record<string, McpServer>;
  hooks: Hook[];
}

/** Something in a file that was skipped or not applied. */
export interface Problem {
  path: string;
  message: string;
}
