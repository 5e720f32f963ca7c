import { randomUUID } from "node:crypto";
import { ReadableStream } from "node:stream/web";
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolResultPart,
} from "@ai-sdk/provider";
import { oneLine } from "../core/clip.ts";
import { errorMessage } from "../core/error-message.ts";
import type { JsonObject, Message, ReplyPart, ToolResult } from "../core/messages.ts";
import { historyProblem } from "./history-problem.ts";
import { ModelError } from "./model.ts";
import type { LanguageModel } from "./models.ts";
import type { Fault, Step, StepPart } from "./steps.ts";

/** A request as a script sees it. It is enough to tell who is asking and how far they are. */
export interface ScriptRequest {
  system: string;
  /** The names of the tools on offer. */
  tools: string[];
  messages: Message[];
  /** The first user message. */
  opening: string;
  /** The text of everything since the last reply: tool results and user messages. */
  last: string;
  /** The number of replies in this history. */
  step: number;
  signal: AbortSignal;
}

export type Script = readonly Step[] | ((request: ScriptRequest) => Step | Promise<Step>);

export interface ScriptedModel extends LanguageModel {
  /** Every request so far, retries included. */
  readonly requests: ScriptRequest[];
  /** Throws if steps are left over, or if the script threw or was sent an invalid history. */
  expectExhausted(): void;
}

/** A model that follows a script and refuses any history that a provider would. Its name is `scripted/<name>`. */
export function scripted(script: Script, { name = "model" }: { name?: string } = {}): ScriptedModel {
  const requests: ScriptRequest[] = [];
  const remaining = typeof script === "function" ? [] : [...script];
  let failure: ModelError | undefined;

  async function nextStep(request: ScriptRequest): Promise<Step> {
    try {
      const problem = historyProblem(request.messages);
      if (problem) throw new Error(`the history is invalid: ${problem}`);
      const step = typeof script === "function" ? await script(request) : remaining.shift();
      if (!step) throw new Error(`no step answers request ${requests.length}, "${oneLine(request.last, 200)}"`);
      return step;
    } catch (cause) {
      request.signal.throwIfAborted();
      const words = errorMessage(cause);
      const error = new ModelError("setup", `The script of scripted/${name} failed: ${words}`, { cause });
      failure ??= error;
      throw error;
    }
  }

  const model: LanguageModelV3 & ScriptedModel = {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: name,
    supportedUrls: {},
    requests,
    doGenerate: () => Promise.reject(new Error("A scripted model only streams.")),
    async doStream(options) {
      const request = requestOf(options);
      request.signal.throwIfAborted();
      requests.push(request);
      const step = await nextStep(request);
      request.signal.throwIfAborted();
      if ("type" in step && step.type === "fault") throw httpError(step);
      return { stream: ReadableStream.from(piecesOf([step].flat(), request)) };
    },
    expectExhausted() {
      if (failure) throw failure;
      if (remaining.length > 0) throw new Error(`scripted/${name} has ${remaining.length} unused step(s).`);
    },
  };
  return model;
}

function requestOf({ prompt, tools = [], abortSignal }: LanguageModelV3CallOptions): ScriptRequest {
  const messages = prompt.flatMap(messageOf);
  const recent = messages.slice(messages.findLastIndex((message) => message.role === "assistant") + 1);
  return {
    system: prompt.find((message) => message.role === "system")?.content ?? "",
    tools: tools.map((tool) => tool.name),
    messages,
    opening: messages.slice(0, 1).flatMap(textsOf).join(""),
    last: recent.flatMap(textsOf).join("\n"),
    step: messages.filter((message) => message.role === "assistant").length,
    signal: abortSignal ?? new AbortController().signal,
  };
}

function messageOf(message: LanguageModelV3Message): Message[] {
  switch (message.role) {
    case "system":
      return [];
    case "user":
      return [{ role: "user", text: message.content.map((part) => (part.type === "text" ? part.text : "")).join("") }];
    case "tool":
      return [{ role: "tool", results: message.content.filter((part) => part.type === "tool-result").map(resultOf) }];
    case "assistant": {
      const parts = message.content.flatMap((part): ReplyPart[] => {
        if (part.type === "text" || part.type === "reasoning") return [{ type: part.type, text: part.text }];
        if (part.type !== "tool-call") return [];
        return [{ type: "call", id: part.toolCallId, name: part.toolName, input: part.input as JsonObject }];
      });
      return [{ role: "assistant", model: "scripted", parts }];
    }
  }
}

function resultOf({ toolCallId: callId, toolName: name, output }: LanguageModelV3ToolResultPart): ToolResult {
  if (output.type === "text") return { callId, name, text: output.value };
  if (output.type === "error-text") return { callId, name, text: output.value, isError: true };
  const content = output.type === "content" ? output.value : [];
  return {
    callId,
    name,
    text: content.map((part) => (part.type === "text" ? part.text : "")).join(""),
    images: content.flatMap((part) =>
      part.type === "image-data" ? [{ mediaType: part.mediaType, base64: part.data }] : [],
    ),
  };
}

function textsOf(message: Message): string[] {
  if (message.role === "user") return [message.text];
  if (message.role === "tool") return message.results.map((result) => result.text);
  return message.parts.map((part) => (part.type === "call" ? JSON.stringify(part.input) : part.text));
}

function* piecesOf(parts: StepPart[], request: ScriptRequest): Generator<LanguageModelV3StreamPart> {
  for (const part of parts) {
    const id = randomUUID();
    if (part.type === "call") {
      yield { type: "tool-call", toolCallId: part.id ?? id, toolName: part.name, input: part.json };
    } else {
      yield { type: `${part.type}-start`, id };
      yield { type: `${part.type}-delta`, id, delta: part.text };
      yield { type: `${part.type}-end`, id };
    }
  }
  const {
    inputTokens: noCache = 0,
    outputTokens = 0,
    cacheReadTokens: cacheRead = 0,
    cacheWriteTokens: cacheWrite = 0,
  } = parts.find((part) => part.usage)?.usage ?? {
    inputTokens: estimateTokens([request.system, ...request.messages.flatMap(textsOf)]),
    outputTokens: estimateTokens(parts.map((part) => (part.type === "call" ? part.json : part.text))),
  };
  const ending = parts.some((part) => part.type === "call") ? "tool-calls" : "stop";
  const reason = parts.some((part) => part.cutOff) ? "length" : ending;
  yield {
    type: "finish",
    finishReason: { unified: reason, raw: reason },
    usage: {
      inputTokens: { total: noCache + cacheRead + cacheWrite, noCache, cacheRead, cacheWrite },
      outputTokens: { total: outputTokens, text: outputTokens, reasoning: 0 },
    },
  };
}

function estimateTokens(texts: string[]): number {
  return Math.ceil(texts.reduce((sum, text) => sum + text.length, 0) / 4);
}

function httpError({ overflow, status = overflow ? 400 : 500, message, retryAfterSeconds }: Fault): Error {
  return Object.assign(new Error(overflow ? "prompt is too long" : (message ?? "scripted fault")), {
    statusCode: status,
    responseHeaders: retryAfterSeconds === undefined ? {} : { "retry-after": String(retryAfterSeconds) },
  });
}
