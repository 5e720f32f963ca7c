import type { Usage } from "../core/usage.ts";

export interface StepOptions {
  /** The reply ends here, at its length limit. */
  cutOff?: boolean;
  /** The reply's token counts. By default they are estimated from its size and the request's. */
  usage?: Partial<Pick<Usage, "inputTokens" | "outputTokens" | "cacheReadTokens" | "cacheWriteTokens">>;
}

export type StepPart = StepOptions &
  ({ type: "text" | "reasoning"; text: string } | { type: "call"; name: string; json: string; id?: string });

export interface Fault {
  /** The HTTP status; 500 by default. */
  status?: number;
  message?: string;
  retryAfterSeconds?: number;
  /** Refuses the request as too long. */
  overflow?: boolean;
}

/** What a scripted model does with one request. An array is one reply with several parts. */
export type Step = StepPart | StepPart[] | ({ type: "fault" } & Fault);

export function says(text: string, options?: StepOptions): StepPart {
  return { type: "text", text, ...options };
}

export function thinks(text: string, options?: StepOptions): StepPart {
  return { type: "reasoning", text, ...options };
}

/** A tool call. A string is sent as the raw arguments, so it can be broken. */
export function calls(name: string, input: object | string = {}, options?: StepOptions & { id?: string }): StepPart {
  return { type: "call", name, json: typeof input === "string" ? input : JSON.stringify(input), ...options };
}

/** The provider refuses the request. A retry takes the next step. */
export function fails(fault: Fault = {}): Step {
  return { type: "fault", ...fault };
}
