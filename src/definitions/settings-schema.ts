import { z } from "zod";
import { DEFAULT_BUDGET, DEFAULT_DELEGATION, DEFAULT_TEAM_SIZE, MAX_DEPTH, MAX_TEAM_SIZE } from "../core/config.ts";

const text = z.string().min(1);
const count = z.int().positive();
const dollars = z.number().nonnegative();
/** A timer cannot be set much beyond 24 days. */
const seconds = z.number().positive().max(2_000_000);
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, not its value");
const strings = z.record(z.string(), z.string());

/** An object whose keys are all optional. */
function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<Partial<z.infer<z.ZodObject<Shape>>>> {
  return z.strictObject(shape).partial() as z.ZodType<Partial<z.infer<z.ZodObject<Shape>>>>;
}

const model = section({
  price: z
    .strictObject({ input: dollars, output: dollars, cacheRead: dollars.optional(), cacheWrite: dollars.optional() })
    .describe("US dollars for a million tokens. Cache prices default to the input price."),
  contextWindow: count,
  maxOutputTokens: count,
  images: z.boolean().describe("Whether the model can see images."),
});

const endpoint = section({
  protocol: z.enum(["anthropic", "openai", "google", "openrouter", "ollama", "openai-compatible"]),
  baseUrl: text,
  apiKeyEnv: variable.describe("The variable that holds the key."),
  headers: strings,
  idleTimeoutSeconds: seconds.describe("How long a stream may be silent."),
  outageSeconds: z.number().nonnegative().describe("How long retries go on before the run pauses."),
  replayReasoning: z.boolean().describe("Whether the model's own reasoning goes back to it."),
});

const mcpServer = section({
  type: z.enum(["stdio", "http", "streamable-http", "sse"]),
  command: text,
  args: z.array(z.string()),
  env: strings,
  url: text,
  headers: strings,
  timeoutSeconds: seconds,
  disabled: z.boolean(),
}).refine(({ type, command, url }) => (type ? (type === "stdio" ? command : url) : (command ?? url)), {
  error: 'needs "command" (for stdio) or "url" (for http and sse)',
});

const hookGroups = z.array(
  z.strictObject({
    matcher: z
      .string()
      .refine((matcher) => matcher === "*" || isRegExp(matcher), "is not a regular expression")
      .describe("A regular expression over tool names.")
      .optional(),
    hooks: z.array(
      z.strictObject({
        type: z.literal("command", "only command hooks are run").optional(),
        command: text,
        timeout: seconds.describe("In seconds. Default 600.").optional(),
        unsandboxed: z.boolean().describe("Only the user's own settings can grant this.").optional(),
      }),
    ),
  }),
);

/** What `settings.json` may hold. `settings.schema.json` is generated from it. */
export const settingsSchema = section({
  $schema: z.string(),
  model: text.describe("The leader's model: provider/id, or an alias."),
  teammateModel: text.describe("The teammates' model. Default: the leader's."),
  models: z.record(z.string(), model).describe("Prices and limits, by provider/id."),
  endpoints: z.record(z.string(), endpoint).describe("Named endpoints, or changes to the provider of that name."),
  aliases: z.record(z.string(), text).describe("From short names such as sonnet to provider/id."),
  budget: section({
    usd: z.number().positive().describe(`Default ${DEFAULT_BUDGET.usd}.`),
    calls: count.describe(`Default ${DEFAULT_BUDGET.calls}.`),
    callsPerAssignment: count.describe(`Default ${DEFAULT_BUDGET.callsPerAssignment}.`),
    tokens: count,
  }).describe("What a run may spend before it pauses."),
  team: section({
    mode: z.enum(["auto", "on", "off"]),
    size: count.max(MAX_TEAM_SIZE).describe(`Teammates at work at once. Default ${DEFAULT_TEAM_SIZE}.`),
    stallSeconds: seconds.describe("How long a teammate may show no progress before the leader is told."),
  }),
  delegation: section({
    maxDepth: z.int().min(0).max(MAX_DEPTH).describe(`Default ${DEFAULT_DELEGATION.maxDepth}.`),
    maxParallel: count.describe(`Default ${DEFAULT_DELEGATION.maxParallel}.`),
  }),
  permissions: section({
    allow: z.array(text),
    ask: z.array(text),
    deny: z.array(text),
    defaultMode: text.describe("plan, ask, default or bypassPermissions, or one of Claude Code's names."),
    additionalDirectories: z.array(text).describe("Folders that count as part of the workspace."),
  }),
  isolation: z.enum(["none", "worktree"]),
  planApproval: z.enum(["leader", "user"]).describe("Who reviews teammates' plans."),
  teammateMode: z.enum(["auto", "in-process", "tmux"]).describe("Whether teammates get tmux panes. Default auto."),
  sandbox: section({
    enabled: z.boolean(),
    env: z.array(variable).describe("Further variables that shell commands get."),
    readable: z.array(text).describe("Further folders that shell commands see."),
  }),
  webSearch: z
    .strictObject({
      type: z.enum(["searxng", "brave", "tavily"]),
      url: text.optional(),
      apiKeyEnv: variable.optional(),
    })
    .describe("A search service for models whose provider has none."),
  hooks: section({
    PreToolUse: hookGroups,
    PostToolUse: hookGroups,
    TaskCreated: hookGroups,
    TaskCompleted: hookGroups,
    TeammateIdle: hookGroups,
    Stop: hookGroups,
  }),
  mcpServers: z.record(z.string(), mcpServer),
  agentDirs: z.array(text).describe("Further folders of agent files."),
}).meta({ title: "Teamloom settings" });

export type WrittenSettings = z.infer<typeof settingsSchema>;
export type WrittenServer = z.infer<typeof mcpServer>;

function isRegExp(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}
