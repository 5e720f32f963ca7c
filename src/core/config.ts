export type TeamMode = "auto" | "on" | "off";

export type Isolation = "none" | "worktree";

export type PermissionMode = "plan" | "ask" | "default" | "bypassPermissions";

/** The rules that bind every session of a tree, at every depth. */
export interface Policy {
  mode: PermissionMode;
  allow: string[];
  ask: string[];
  deny: string[];
  /** Absolute paths of folders that count as part of the workspace. */
  directories: string[];
}

/** What a tree may spend before it pauses. */
export interface Budget {
  usd: number;
  calls: number;
  callsPerAssignment: number;
  tokens?: number;
}

/** Where a provider was reached. A `pinned` address was given for this run, so it outranks the environment. */
export interface Address {
  url: string;
  pinned: boolean;
}

/** What a tree remembers about how it runs. It holds no secret. */
export interface RunConfig {
  /** The workspace's real path. Without one there are no file or shell tools. */
  cwd: string | null;
  /** The root's role. */
  agent: string;
  model: string;
  teammateModel?: string;
  /** By provider. */
  addresses: Record<string, Address>;
  team: { mode: TeamMode; size: number };
  delegation: { maxDepth: number; maxParallel: number; maxPerTurn?: number };
  budget: Budget;
  policy: Policy;
  isolation: Isolation;
  /** Who reviews teammates' plans. */
  planApproval: "leader" | "user";
  /** A shell command that must pass before the run is `completed`. */
  check?: string;
  /** The key of the frozen definitions in the store. */
  definitions: string;
  /** Set if the project was trusted for this run alone: a digest of what it asked for then. */
  trusted?: string;
  /** The tree uses functions of the program that started it, so only that program can resume it. */
  needsHost?: boolean;
}

export const DEFAULT_BUDGET: Budget = { usd: 20, calls: 5000, callsPerAssignment: 200 };

export const DEFAULT_DELEGATION: RunConfig["delegation"] = { maxDepth: 2, maxParallel: 8 };

export const DEFAULT_TEAM_SIZE = 8;

export const MAX_TEAM_SIZE = 25;

export const MAX_DEPTH = 10;
