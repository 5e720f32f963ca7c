import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type {
  LanguageModelV3FilePart,
  LanguageModelV3Message,
  LanguageModelV3Prompt,
  LanguageModelV3ToolResultOutput,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import type { Image, Message, ReplyPart, ToolResult } from "../core/messages.ts";

/** How one model wants its history. */
export interface Dialect {
  /** `provider/id`. */
  name: string;
  version: "v3" | "v4";
  images: "in_result" | "after_result" | "none";
  replayReasoning: boolean;
  cacheMarks: boolean;
  /** Adjacent user messages become one. */
  joinsUsers: boolean;
  /** Mistral's rules: a call id is nine letters or digits, and no user message follows a tool result. */
  mistral: boolean;
}

const CACHE_MARK = { anthropic: { cacheControl: { type: "ephemeral" } } };

const NO_TEXT = "(empty)";

/** Turns stored histories into one model's prompts. A stored message is converted once, so prefixes stay the same. */
export class Prompter {
  readonly #dialect: Dialect;
  readonly #converted = new WeakMap<Message, LanguageModelV3Message[]>();

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  prompt(system: string, history: readonly Message[]): LanguageModelV3Prompt {
    const prompt: LanguageModelV3Prompt = system.trim() ? [{ role: "system", content: sendable(system) }] : [];
    for (const message of history) {
      const converted = this.#converted.get(message) ?? this.#convert(message);
      this.#converted.set(message, converted);
      for (const next of converted) this.#append(prompt, next);
    }
    if (this.#dialect.cacheMarks) markForCache(prompt);
    return prompt;
  }

  /** From now on, sends these messages without what the provider refused. False if that changes nothing. */
  leaveOut(refused: "reasoning" | "images", history: readonly Message[]): boolean {
    const plain = new Prompter({ ...this.#dialect, replayReasoning: false, images: "none" });
    let changed = false;
    for (const message of history) {
      if (message.role !== (refused === "images" ? "tool" : "assistant")) continue;
      const bare = plain.#convert(message);
      changed ||= !isDeepStrictEqual(bare, this.#converted.get(message));
      this.#converted.set(message, bare);
    }
    return changed;
  }

  #append(prompt: LanguageModelV3Prompt, next: LanguageModelV3Message): void {
    const last = prompt.at(-1);
    if (next.role === "user" && last?.role === "user" && this.#dialect.joinsUsers) {
      const parts = [...last.content, ...next.content];
      const text = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
      const files = parts.filter((part) => part.type === "file");
      prompt[prompt.length - 1] = { role: "user", content: [{ type: "text", text }, ...files] };
      return;
    }
    if (next.role === "user" && last?.role === "tool" && this.#dialect.mistral) {
      prompt.push({ role: "assistant", content: [{ type: "text", text: "Noted." }] });
    }
    prompt.push(next);
  }

  #convert(message: Message): LanguageModelV3Message[] {
    switch (message.role) {
      case "user":
        return [{ role: "user", content: [{ type: "text", text: sendable(message.text) }] }];
      case "assistant":
        return [this.#reply(message.model, message.parts)];
      case "tool":
        return this.#results(message.results);
    }
  }

  #reply(author: string, parts: readonly ReplyPart[]): LanguageModelV3Message {
    const own = this.#dialect.replayReasoning && vendorOf(author) === vendorOf(this.#dialect.name);
    const kept = parts.filter((part) => (part.type === "reasoning" ? own : part.type === "call" || part.text.trim()));
    // Providers refuse reasoning that leads to nothing, and a message without content.
    while (kept.at(-1)?.type === "reasoning") kept.pop();
    if (kept.length === 0) kept.push({ type: "text", text: NO_TEXT });
    const content = kept.map((part) => {
      const providerOptions = own ? (part.data as SharedV3ProviderOptions | undefined) : undefined;
      if (part.type === "call") {
        const toolCallId = this.#callId(part.id);
        return { type: "tool-call" as const, toolCallId, toolName: part.name, input: part.input, providerOptions };
      }
      return { type: part.type, text: part.type === "text" ? sendable(part.text) : part.text, providerOptions };
    });
    return { role: "assistant", content };
  }

  #results(results: readonly ToolResult[]): LanguageModelV3Message[] {
    const answers: LanguageModelV3Message = {
      role: "tool",
      content: results.map((result) => ({
        type: "tool-result",
        toolCallId: this.#callId(result.callId),
        toolName: result.name,
        output: this.#output(result),
      })),
    };
    const images = this.#dialect.images === "after_result" ? results.flatMap((result) => result.images ?? []) : [];
    if (images.length === 0) return [answers];
    const caption = { type: "text" as const, text: "The images of the tool results above, in order:" };
    return [answers, { role: "user", content: [caption, ...images.map((image) => this.#file(image))] }];
  }

  #output({ text, isError, images = [] }: ToolResult): LanguageModelV3ToolResultOutput {
    const value = sendable(text);
    if (images.length > 0 && this.#dialect.images === "in_result") {
      const data = images.map(({ base64, mediaType }) => ({ type: "image-data" as const, data: base64, mediaType }));
      return { type: "content", value: [{ type: "text", text: value }, ...data] };
    }
    const unseen = images.length > 0 && this.#dialect.images === "none";
    return {
      type: isError ? "error-text" : "text",
      value: unseen ? `${value}\n[Image left out: this model does not take it.]` : value,
    };
  }

  #file({ base64, mediaType }: Image): LanguageModelV3FilePart {
    const data = this.#dialect.version === "v4" ? { type: "data", data: base64 } : base64;
    return { type: "file", mediaType, data } as LanguageModelV3FilePart;
  }

  #callId(id: string): string {
    if (!this.#dialect.mistral || /^[a-z\d]{9}$/i.test(id)) return id;
    return createHash("sha256").update(id).digest("hex").slice(0, 9);
  }
}

/**
 * Marks the system prompt, which all copies share; the end, for the next request; and the previous request's end,
 * which the provider does not find by itself behind a reply with many calls.
 */
function markForCache(prompt: LanguageModelV3Prompt): void {
  const previousEnd = prompt.findLastIndex((message) => message.role === "assistant") - 1;
  for (const index of new Set([0, previousEnd, prompt.length - 1])) {
    const message = prompt[index];
    if (message?.role === "system") prompt[index] = { ...message, providerOptions: CACHE_MARK };
    else if (message && message.role !== "assistant") {
      // On the last part, since OpenRouter repeats a message's mark on each result and only four are allowed.
      const content = [...message.content.slice(0, -1), { ...message.content.at(-1), providerOptions: CACHE_MARK }];
      prompt[index] = { ...message, content } as LanguageModelV3Message;
    }
  }
}

/** Who can read a model's signatures: its provider, and behind a router the vendor there. */
function vendorOf(name: string): string {
  return name.slice(0, name.lastIndexOf("/"));
}

/** Providers refuse blank text, and half of a surrogate pair. */
function sendable(text: string): string {
  return text.trim() ? text.replace(/\p{Surrogate}/gu, "\ufffd") : NO_TEXT;
}
