import { z } from "@hono/zod-openapi";
import { DEFAULT_TEAM_SIZE, MAX_TEAM_SIZE } from "../../core/config.ts";
import { urlProblem } from "../../models/providers.ts";
import { parseRule } from "../../permissions/rule.ts";
import {
  Budget,
  count,
  id,
  mapOf,
  name,
  openToDevelopers,
  plain,
  TeamMode,
  Versioned,
  variableName,
} from "./common.ts";

const rules = z
  .array(
    plain(2000).superRefine((text, context) => {
      const rule = parseRule(text);
      if ("problem" in rule) context.addIssue(rule.problem);
    }),
  )
  .max(500);

const handle = z
  .string()
  .regex(/^(?!.*__)[A-Za-z][\w-]{0,63}$/, "must be a letter, then letters, digits, - or single _");
const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]{1,200}$/, "must be the name of a header");
const model = plain(300).min(1);

const McpServer = z
  .discriminatedUnion("type", [
    z.strictObject({
      type: z.enum(["http", "sse"]),
      url: plain(2000).regex(/^https?:\/\/[^/]/, "must be an http or https URL"),
      headers: mapOf(headerName, plain(8000), 32).default({}),
    }),
    z.strictObject({
      type: z.literal("stdio"),
      command: plain(4096).min(1),
      args: z.array(plain(8000)).max(100).default([]),
      env: mapOf(variableName, plain(8000), 100).default({}),
    }),
  ])
  .openapi("McpServer");

const Hook = z.strictObject({
  event: z.enum(["PreToolUse", "PostToolUse", "TaskCreated", "TaskCompleted", "TeammateIdle", "Stop"]),
  matcher: plain(1000).optional(),
  command: plain(100_000).min(1),
  timeout_seconds: count.max(86_400).default(600),
  unsandboxed: z.boolean().default(false),
});

const Multiagent = z.strictObject({
  team: z.strictObject({ mode: TeamMode.default("auto") }).prefault({}),
  max_concurrent_threads: count.max(MAX_TEAM_SIZE).default(DEFAULT_TEAM_SIZE),
  agents: z
    .array(z.strictObject({ type: z.literal("agent").default("agent"), id, version: count.optional() }))
    .max(20)
    .default([])
    .describe("The roster: agents that can be teammates or be delegated to. A version is pinned when it is saved."),
  plan_approval: z.enum(["leader", "user"]).default("leader"),
  isolation: z.enum(["none", "worktree"]).default("none"),
});

const Permissions = z.strictObject({
  mode: z.enum(["plan", "ask", "default", "bypassPermissions"]).default("default"),
  allow: rules.default([]),
  ask: rules.default([]),
  deny: rules.default([]),
  directories: z.array(plain(4096).startsWith("/")).max(100).default([]),
});

export const AgentDefinition = z
  .strictObject({
    name,
    description: plain(4000).default(""),
    system: z.string().max(500_000).default("").describe("Its instructions."),
    model: model.optional().describe("provider/id. Default: the server's."),
    teammate_model: model.optional(),
    base_url: plain(2000)
      .refine((url) => !urlProblem(url), "must be an http or https URL without a user or password")
      .optional(),
    tools: rules.nullable().default(null).describe("Rules such as read or bash(npm test*). null: every tool."),
    disallowed_tools: rules.default([]),
    skills: z
      .array(z.strictObject({ name: handle, description: plain(4000), body: z.string().max(200_000) }))
      .max(100)
      .default([]),
    mcp_servers: mapOf(handle, McpServer, 20).default({}),
    hooks: z.array(Hook).max(100).default([]),
    permissions: Permissions.prefault({}),
    multiagent: Multiagent.prefault({}),
    budget: Budget.default({}),
    vault_ids: z.array(id).max(20).default([]).describe("Granted to a session that names none."),
    open_to_developers: openToDevelopers,
  })
  .openapi("AgentDefinition");
export type AgentDefinition = z.output<typeof AgentDefinition>;

export const Agent = z.object({ ...Versioned.shape, ...AgentDefinition.shape }).openapi("Agent");
export type Agent = z.output<typeof Agent>;
