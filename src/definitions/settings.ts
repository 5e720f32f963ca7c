import type { Budget, Isolation, Policy, TeamMode } from "../core/config.ts";

/** Whether teammates get tmux panes. `auto`: when the terminal is inside tmux. */
export type TeammateMode = "auto" | "in-process" | "tmux";

export interface ModelSettings {
  /** US dollars for a million tokens. Cache prices default to the input price. */
  price?: { input: number; output: number; cacheRead?: number; cacheWrite?: number };
  contextWindow?: number;
  maxOutputTokens?: number;
  images?: boolean;
}

/** A named endpoint, or changes to the built-in provider of that name. Strings may hold `${VAR}`. */
export interface EndpointSettings {
  protocol?: "anthropic" | "openai" | "google" | "openrouter" | "ollama" | "openai-compatible";
  baseUrl?: string;
  /** The variable that holds the key. */
  apiKeyEnv?: string;
  headers?: Record<string, string>;
  /** How long a stream may be silent. */
  idleTimeoutSeconds?: number;
  /** How long retries go on before the run pauses. */
  outageSeconds?: number;
  /** Whether the model's own reasoning goes back to it. */
  replayReasoning?: boolean;
}

/** The user's and the trusted project's settings, merged. */
export interface Settings {
  model?: string;
  teammateModel?: string;
  /** By `provider/id`. */
  models: Record<string, ModelSettings>;
  endpoints: Record<string, EndpointSettings>;
  /** Short names such as `sonnet`, to `provider/id`. */
  aliases: Record<string, string>;
  budget: Partial<Budget>;
  team: { mode?: TeamMode; size?: number; stallSeconds?: number };
  delegation: { maxDepth?: number; maxParallel?: number };
  policy: Policy;
  isolation?: Isolation;
  teammateMode?: TeammateMode;
  planApproval?: "leader" | "user";
  /** `env` names further variables that shell commands get; `readable` lists further folders that they see. */
  sandbox: { enabled: boolean; env: string[]; readable: string[] };
  /** A search service for models whose provider has none. */
  webSearch?: { type: "searxng" | "brave" | "tavily"; url?: string; apiKeyEnv?: string };
}
