import type { JsonObject, Message, ReplyPart } from "../core/messages.ts";
import type { Effort } from "../core/role.ts";
import type { Usage } from "../core/usage.ts";

export interface ToolSpec {
  name: string;
  description: string;
  schema: JsonObject;
}

export interface ModelRequest {
  system: string;
  tools: readonly ToolSpec[];
  history: readonly Message[];
  effort?: Effort;
  /** The same for requests that share a prefix, for providers that route their cache by a key. */
  cacheKey?: string;
}

export interface Reply {
  parts: ReplyPart[];
  usage: Usage;
  /** Why a reply without calls is no proper end of a turn. */
  flaw?: "empty" | "cut_off" | "call_as_text" | "filtered";
}

/** What happens during a call. It is relayed live and never stored. */
export type Progress =
  | { type: "text" | "reasoning"; text: string }
  /** The attempt failed: what it streamed is void, and the next one follows after the delay. */
  | { type: "retry"; reason: string; delayMs: number };

export interface CallOptions {
  signal: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** Gets an estimate of what an attempt that broke off has cost. The reply's own usage leaves that out. */
  onWaste?: (usage: Usage) => void;
}

/** A model behind its retries: a call gives one whole reply, or throws a `ModelError` or the signal's reason. */
export interface Model {
  /** `provider/id`. */
  name: string;
  /** Tokens that a request may hold: the window, less the room kept for the reply. */
  inputLimit: number;
  takesImages: boolean;
  priced: boolean;
  reply(request: ModelRequest, options: CallOptions): Promise<Reply>;
  /** Asks the provider's own web search, where it has one. */
  search?(query: string, options: CallOptions): Promise<{ text: string; usage: Usage }>;
}

/**
 * - `setup`: a bad key, model or address, or no credit. No request can succeed until the user fixes it.
 * - `outage`: retries went on for too long.
 * - `overflow`: the request is too long for the model.
 * - `rejected`: the provider refuses this one request.
 */
export type ModelFault = "setup" | "outage" | "overflow" | "rejected";

/** Its message names the cause and the fix, and holds no secret. */
export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly fault: ModelFault;

  constructor(fault: ModelFault, message: string, options?: ErrorOptions) {
    super(message, options);
    this.fault = fault;
  }
}
