/** Any value that survives the journal unchanged. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json | undefined };

export type JsonObject = { [key: string]: Json | undefined };

/** What a provider attached to a part, such as a signature. It goes back untouched, to that provider only. */
export type ProviderData = Record<string, JsonObject>;

export interface TextPart {
  type: "text" | "reasoning";
  text: string;
  data?: ProviderData;
}

export interface ToolCall {
  type: "call";
  /** Unique within a history, and in a form that every provider accepts. */
  id: string;
  name: string;
  input: JsonObject;
  /** Why the call must not run, such as cut-off arguments. `input` is then empty, so the history stays valid. */
  fault?: string;
  data?: ProviderData;
}

export type ReplyPart = TextPart | ToolCall;

export interface Image {
  mediaType: string;
  base64: string;
}

export interface ToolResult {
  callId: string;
  name: string;
  text: string;
  isError?: boolean;
  images?: Image[];
}

/**
 * One entry of a session's history, never changed once it is there. A reply with calls is always followed by one
 * `tool` message that answers all of them, in call order.
 */
export type Message =
  | { role: "user"; text: string }
  | { role: "assistant"; model: string; parts: ReplyPart[] }
  | { role: "tool"; results: ToolResult[] };

/** What a reply says, without its reasoning and calls. */
export function textOf(parts: readonly ReplyPart[]): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export function callsOf(parts: readonly ReplyPart[]): ToolCall[] {
  return parts.filter((part) => part.type === "call");
}
