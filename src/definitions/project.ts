import { BUILT_IN_ROLES } from "./built-in-roles.ts";
import type { Definitions, Problem } from "./definitions.ts";
import type { Settings } from "./settings.ts";

export interface ProjectOptions {
  /** Without a folder, only the user's Teamloom settings and the built-in roles load. */
  cwd: string | null;
  stateHome: string;
  userHome: string;
  /** Further folders of agent files, relative to `cwd`. The caller vouches for them. */
  agentDirs?: string[];
  /** Whether the project may widen access: if `trustProject` recorded just what it asks for, always, or never. */
  trust: "recorded" | "all" | "none";
}

export interface Project {
  settings: Settings;
  definitions: Definitions;
  problems: Problem[];
  /** What the project uses to widen access, and was left out. */
  untrusted: Problem[];
}

/** Reads the user's and the project's files. A fault in Teamloom's own settings is a `UsageError`. */
export async function loadProject(_options: ProjectOptions): Promise<Project> {
  return {
    settings: {
      models: {},
      endpoints: {},
      aliases: {},
      budget: {},
      team: {},
      delegation: {},
      policy: { mode: "default", allow: [], ask: [], deny: [], directories: [] },
      sandbox: { enabled: true, env: [], readable: [] },
    },
    definitions: { roles: [...BUILT_IN_ROLES], instructions: [], skills: [], mcpServers: {}, hooks: [] },
    problems: [],
    untrusted: [],
  };
}
