import type { Backend } from "./backend.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Metrics } from "./metrics.ts";

export const BASE_PATH = "/managed-agents/v1";

/** What routes work with. */
export interface Api extends Backend {
  dispatcher: Dispatcher;
  metrics: Metrics;
  /** Gives the OpenAPI document. */
  describe(): object;
  /** For agents that name no model of their own. */
  model?: string;
  baseUrl?: string;
  /** Those whose models agents may name. */
  providers: string[];
  /** Aborting one ends that event stream. */
  streams: Set<AbortController>;
}
