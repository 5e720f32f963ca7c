import type { LanguageModelV3StreamPart, SharedV3ProviderMetadata } from "@ai-sdk/provider";
import type { ProviderData, TextPart } from "../core/messages.ts";
import { type CallOptions, ModelError } from "./model.ts";

/** Several times what any model may write in one reply. It stops a server that sets no limit of its own. */
const MAX_REPLY_CHARACTERS = 4_000_000;

/** A call as the provider sent it. */
export interface DraftCall {
  type: "call";
  id: string;
  name: string;
  json: string;
  complete: boolean;
  data?: ProviderData;
}

/** A reply while it streams in. */
export class Draft {
  readonly parts: (TextPart | DraftCall)[] = [];
  /** Titles by URL, of the pages that the provider's own search used. */
  readonly sources = new Map<string, string>();
  searches = 0;
  /** Characters received. */
  size = 0;
  readonly #texts = new Map<string, TextPart>();
  readonly #calls = new Map<string, DraftCall>();
  readonly #onProgress: CallOptions["onProgress"];

  constructor(onProgress: CallOptions["onProgress"]) {
    this.#onProgress = onProgress;
  }

  /** Takes in a piece of the stream, and says whether it shows the model at work. */
  add(piece: LanguageModelV3StreamPart): boolean {
    switch (piece.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = piece.type.startsWith("text") ? "text" : "reasoning";
        const key = type + piece.id;
        const text = "delta" in piece ? piece.delta : "";
        const news = text !== "" || piece.providerMetadata !== undefined;
        if (news) this.#write(key, type, text, piece.providerMetadata);
        if (piece.type.endsWith("end")) this.#texts.delete(key);
        return news;
      }
      case "tool-input-start":
        if (!piece.providerExecuted) this.#open(piece.id, piece.toolName);
        return true;
      case "tool-input-delta": {
        const call = this.#calls.get(piece.id);
        if (call) call.json += piece.delta;
        this.#grow(piece.delta);
        return piece.delta !== "";
      }
      case "tool-call": {
        if (piece.providerExecuted) {
          this.searches++;
          return true;
        }
        const call = this.#calls.get(piece.toolCallId) ?? this.#open(piece.toolCallId, piece.toolName);
        this.#calls.delete(piece.toolCallId);
        // Packages put "{}" in place of arguments that are missing or broken; what was streamed is the truth.
        if (piece.input !== "{}") call.json = piece.input;
        call.complete = true;
        attach(call, piece.providerMetadata);
        return true;
      }
      case "source":
        if (piece.sourceType === "url") this.sources.set(piece.url, piece.title ?? "");
        return true;
      default:
        return piece.type === "tool-result";
    }
  }

  #write(key: string, type: TextPart["type"], text: string, metadata: SharedV3ProviderMetadata | undefined): void {
    let part = this.#texts.get(key);
    if (!part) {
      part = { type, text: "" };
      this.#texts.set(key, part);
      this.parts.push(part);
    }
    part.text += text;
    attach(part, metadata);
    this.#grow(text);
    if (text) this.#onProgress?.({ type, text });
  }

  #open(id: string, name: string): DraftCall {
    const call: DraftCall = { type: "call", id, name, json: "", complete: false };
    this.#calls.set(id, call);
    this.parts.push(call);
    this.#grow(id + name);
    return call;
  }

  #grow(text: string): void {
    this.size += text.length;
    if (this.size > MAX_REPLY_CHARACTERS) {
      throw new ModelError(
        "rejected",
        `The reply went on past ${MAX_REPLY_CHARACTERS} characters. Set the model's "maxOutputTokens" in settings.`,
      );
    }
  }
}

function attach(part: { data?: ProviderData }, metadata: SharedV3ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries(metadata ?? {})) {
    part.data = { ...part.data, [provider]: { ...part.data?.[provider], ...fields } };
  }
}
