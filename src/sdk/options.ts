import { z } from "zod";
import { type Budget, type Isolation, MAX_DEPTH, MAX_TEAM_SIZE, type TeamMode } from "../core/config.ts";
import type { Definitions } from "../definitions/definitions.ts";
import { parseMode } from "../permissions/rule.ts";
import type { Confirm, Host, LiveEvent } from "../runtime/host.ts";
import { callback, checked, count, rules } from "./checked.ts";
import type { WorkerAgent } from "./worker-agent.ts";

export interface StoreOptions {
  /** A SQLite file or `:memory:`. Default: `teamloom.db` in `$TEAMLOOM_HOME`. */
  store?: string;
  /** Where keys, base URLs, `HOME` and `TEAMLOOM_HOME` are read. Default: the process's environment. */
  env?: Host["env"];
}

export interface PermissionOptions {
  /** `default`, `plan`, `ask` or `bypassPermissions`. Claude Code's names work too. */
  mode?: string;
  allow?: string[];
  ask?: string[];
  deny?: string[];
  /** Folders that count as part of the workspace. */
  directories?: string[];
}

/** What is left out comes from settings or, for a session that is continued, stays as it was. */
export interface SessionOptions extends StoreOptions {
  /** Continues a stored session. A unique prefix will do. */
  sessionId?: string;
  team?: { mode?: TeamMode; size?: number };
  /** Roles that the program defines. They replace those of the same name in files. */
  workerAgents?: WorkerAgent[];
  /**
   * `enabled`: the role `plan` makes a plan for each message before the agent acts. `disabled`: the agent is offered
   * neither that role nor, unless `team.mode` says so, the board. `auto`, the default, leaves it to the agent.
   */
  planningMode?: "auto" | "enabled" | "disabled";
  /** Tells the agent to hand work to the roles whose descriptions fit: at most `maxTasks` (4) for one message. */
  autoDelegation?: { enabled: boolean; maxTasks?: number };
  /** Jobs that run at once. Further ones queue. */
  maxParallelTasks?: number;
  /** How deep delegation may nest. 0 turns it off. */
  maxDepth?: number;
  /** For the whole tree, over all its runs. */
  budget?: Partial<Budget>;
  permissions?: PermissionOptions;
  /**
   * Answers requests for approval. Without it they are denied at once, or with `"wait"` the run ends `awaiting_human`
   * once nothing else can go on.
   */
  confirm?: Confirm | "wait";
  planApproval?: "leader" | "user";
  isolation?: Isolation;
  /** A shell command that must pass before a run is `completed`. */
  check?: string;
  /** Further folders of agent files. */
  agentDirs?: string[];
  /** Lets the project's own files widen access: always, or as far as `teamloom trust` has recorded. */
  trust?: boolean | "recorded";
  /** Also loads the user's own roles, skills, instructions and Claude Code settings, as the CLI does. */
  personalFiles?: boolean;
  /**
   * For other people's sessions: the user's settings grant and run nothing, nothing outside the folder is loaded, and
   * where there is no sandbox every command asks.
   */
  hosted?: boolean;
  /** `false` takes no snapshots, so the run has no `diff` or `undo`. For a folder that was made for it. */
  undoable?: boolean;
  /** The only providers and named endpoints whose models it may call. */
  providers?: string[];
  /** Takes no roles, instructions, skills, hooks or MCP servers from files. Settings still apply. */
  builtInOnly?: boolean;
  /** Definitions besides those in files. `Agent`'s `role` can name one of the roles. */
  define?: Partial<Omit<Definitions, "instructions">>;
  /** Variables for shell commands. If given, they are also all that an MCP server's `${VAR}` can name. */
  variables?: Record<string, string>;
  /** Like `variables`, but their values are redacted from the journal and from what models see. */
  secrets?: Record<string, string>;
  /** Which private hosts `web_fetch` and HTTP MCP servers may reach. Default: those that an allow rule names. */
  network?: Host["network"];
  onEvent?: (event: LiveEvent) => void;
}

const variables = z.record(z.string(), z.string());

const schema = z.strictObject({
  store: z.string().min(1),
  env: z.custom((value) => typeof value === "object" && value !== null, "expected an object"),
  sessionId: z.string().min(1),
  confirm: z.union([z.literal("wait"), callback], { error: 'expected a function or "wait"' }),
  trust: z.literal([true, false, "recorded"]),
  personalFiles: z.boolean(),
  builtInOnly: z.boolean(),
  hosted: z.boolean(),
  undoable: z.boolean(),
  providers: z.array(z.string()),
  define: z.looseObject({}),
  variables,
  secrets: variables,
  network: z.object({ allowsPrivate: callback }),
  onEvent: callback,
  team: z.strictObject({ mode: z.enum(["auto", "on", "off"]), size: count.max(MAX_TEAM_SIZE) }).partial(),
  workerAgents: z.array(z.unknown()),
  planningMode: z.enum(["auto", "enabled", "disabled"]),
  autoDelegation: z.strictObject({ enabled: z.boolean(), maxTasks: count.optional() }),
  maxParallelTasks: count,
  maxDepth: z.int().min(0).max(MAX_DEPTH),
  budget: z
    .strictObject({ usd: z.number().positive(), calls: count, callsPerAssignment: count, tokens: count })
    .partial(),
  permissions: z
    .strictObject({
      mode: z.string().refine(parseMode, { error: "expected default, plan, ask or bypassPermissions" }),
      allow: rules,
      ask: rules,
      deny: rules,
      directories: z.array(z.string()),
    })
    .partial(),
  planApproval: z.enum(["leader", "user"]),
  isolation: z.enum(["none", "worktree"]),
  check: z.string().trim().min(1),
  agentDirs: z.array(z.string()),
});

const sessionOptions = schema.partial();

export function checkOptions(options: SessionOptions): void {
  checked("option", sessionOptions, options);
}
