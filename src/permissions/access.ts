import type { PermissionMode } from "../core/config.ts";
import type { Role } from "../core/role.ts";

/** One thing that a tool call would do, in the terms that rules speak of. */
export type Access =
  /** `path` is absolute, as it was named; `realPath` is where its symlinks lead. */
  | { kind: "read" | "write"; tool: string; path: string; realPath: string }
  /** `realPaths` says where the symlinks lead for each of `pathsNamed(command)`. It matters outside the sandbox. */
  | { kind: "shell"; command: string; network: boolean; unsandboxed: boolean; realPaths?: Record<string, string> }
  | { kind: "fetch"; url: string }
  | { kind: "search" }
  | { kind: "agent" | "skill"; name: string }
  /** A tool of an MCP server (`mcp__server__tool`) or of the host program. */
  | { kind: "mcp" | "custom"; tool: string; readOnly: boolean };

/** Who makes a call, and where. */
export interface Caller {
  role: Role;
  /** A mode that this session was given when it was spawned. It narrows the run's, and never widens it. */
  mode?: PermissionMode;
  /** Set while the team's rules keep this session from changing anything: why, and what to do instead. */
  readOnly?: string;
  /** The real path of its workspace or worktree, which relative path rules refer to. */
  root: string | null;
  /** For a worktree: the real path of the project that it is a checkout of. Rules about one hold for the other. */
  project?: string;
  userHome: string;
  /** `$TEAMLOOM_HOME`. Protected like settings files, should it lie inside the workspace. */
  stateHome: string;
  /** Folders that it may read without a rule: clipped output and skills. */
  readable: string[];
  /** Whether shell commands run inside a proven OS sandbox. */
  sandboxed: boolean;
}

export type Ruling =
  | { verdict: "allow" }
  /** `reason` is for the model, and says what to do instead. */
  | { verdict: "deny"; reason: string }
  /**
   * `what` is for the user, as in "run `npm install` with network". Adding all of `rules` to `allow` grants it; with no
   * `rules` it can only be approved once. `wider` may be added instead, to grant all web reading.
   */
  | { verdict: "ask"; what: string; rules: string[]; wider?: string[] };

/** The policy as the sandbox and the search tools apply it. All paths are absolute. */
export interface Confinement {
  /** Nothing in the workspace or the granted folders may change. */
  readOnly: boolean;
  /** Folders beyond the workspace. */
  readable: string[];
  writable: string[];
  /** Files and folders that stay read-only, whether or not they exist yet. */
  protectedPaths: string[];
  /** Whether one that has a protected name, and is found further down, stays read-only too. */
  protects?(path: string): boolean;
  /** Globs (picomatch, with `dot`) of paths that rules keep from being changed, and from being read. */
  frozen: string[];
  hidden: string[];
}
