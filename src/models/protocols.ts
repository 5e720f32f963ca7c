import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { Effort } from "../core/role.ts";
import { mendChatStream } from "./chat-stream.ts";
import type { Endpoint } from "./endpoint.ts";
import { connectOllama, failOnErrorLine } from "./ollama.ts";
import type { ProtocolName } from "./providers.ts";

export type Finish = Extract<LanguageModelV3StreamPart, { type: "finish" }>;

export type Tuning = Omit<LanguageModelV3CallOptions, "prompt">;

interface Wanted {
  id: string;
  effort?: Effort;
  cacheKey?: string;
  window: number;
  replyRoom: number;
}

/** What sets one wire protocol apart from the others. */
export interface Protocol {
  connect(id: string, endpoint: Endpoint, fetch: typeof globalThis.fetch): Promise<LanguageModelV3>;
  tune(wanted: Wanted): Tuning;
  /** Stands between a reply's bytes and the package that reads them. */
  mend?(body: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array>;
  /** Tokens of context assumed for a model that is not in the catalogue. */
  window: number;
  /** Tokens kept for the reply, in a window that is large enough. */
  replyRoom: number;
  /** A tool result can hold images. Elsewhere they follow it as a user message. */
  imagesInResults?: boolean;
  /** It serves open models, which often take no images and whose chat templates want turns to alternate. */
  openModels?: boolean;
  /** Whether the end marker came, for providers that report a proper finish without one. */
  sawEnd?(finish: Finish): boolean;
  /** What makes a request search the web. */
  search?: Tuning;
}

/** Given no key, a provider package would look for one in the process's environment. */
const NO_KEY = "none";

export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  anthropic: {
    async connect(id, { url, key = NO_KEY, keyVariable, headers }, fetch) {
      const { createAnthropic } = await import("@ai-sdk/anthropic");
      const credential = keyVariable === "ANTHROPIC_AUTH_TOKEN" ? { authToken: key } : { apiKey: key };
      return createAnthropic({ baseURL: versioned(url, "v1"), ...credential, headers, fetch })(id);
    },
    tune({ id, effort, replyRoom }) {
      const thinks = /claude-[a-z]+-[5-9]/.test(id);
      const top = thinks || /opus-4-[7-9]\b/.test(id) ? "max" : /-(4-6|opus-4-5)\b/.test(id) && "high";
      // These models think unasked. Without a summary they do it in silence, which would be taken for a stall.
      const thinking = thinks ? { type: "adaptive", display: "summarized" } : undefined;
      return {
        maxOutputTokens: replyRoom,
        providerOptions: { anthropic: { thinking, effort: effort && top ? atMost(top, effort) : undefined } },
      };
    },
    window: 200_000,
    replyRoom: 64_000,
    imagesInResults: true,
    search: {
      tools: [{ type: "provider", id: "anthropic.web_search_20250305", name: "web_search", args: { maxUses: 3 } }],
    },
  },
  openai: {
    async connect(id, { url, key = NO_KEY, headers }, fetch) {
      const { createOpenAI } = await import("@ai-sdk/openai");
      return createOpenAI({ baseURL: url, apiKey: key, headers, fetch }).responses(id);
    },
    // With `store: false` the package asks for encrypted reasoning; it also drops the effort where a model has none.
    tune: ({ id, effort, cacheKey }) => ({
      providerOptions: {
        openai: {
          store: false,
          promptCacheKey: cacheKey?.slice(-64),
          reasoningEffort:
            effort && atMost(/^gpt-[6-9]/.test(id) ? "max" : /^gpt-5\.[2-9]/.test(id) ? "xhigh" : "high", effort),
        },
      },
    }),
    window: 128_000,
    replyRoom: 128_000,
    imagesInResults: true,
    search: { tools: [{ type: "provider", id: "openai.web_search", name: "web_search", args: {} }] },
  },
  google: {
    async connect(id, { url, key = NO_KEY, headers }, fetch) {
      const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
      return createGoogleGenerativeAI({ baseURL: versioned(url, "v1beta"), apiKey: key, headers, fetch })(id);
    },
    tune({ id, effort }) {
      if (!effort || !/^gemini-(2\.5|[3-9])/.test(id)) return {};
      const thinkingConfig = id.startsWith("gemini-2.5")
        ? { thinkingBudget: effort === "low" ? 2048 : effort === "medium" ? 8192 : 24_576 }
        : { thinkingLevel: id.startsWith("gemini-3-pro") && effort === "medium" ? "high" : atMost("high", effort) };
      return { providerOptions: { google: { thinkingConfig } } };
    },
    window: 1_000_000,
    replyRoom: 65_536,
    imagesInResults: true,
    search: { tools: [{ type: "provider", id: "google.google_search", name: "google_search", args: {} }] },
  },
  openrouter: {
    async connect(id, { url, key = NO_KEY, headers }, fetch) {
      const { createOpenRouter } = await import("@openrouter/ai-sdk-provider");
      const provider = createOpenRouter({ baseURL: url, apiKey: key, headers, fetch, compatibility: "strict" });
      return provider.chat(id, { usage: { include: true } });
    },
    tune: ({ effort }) =>
      effort ? { providerOptions: { openrouter: { reasoning: { effort: atMost("xhigh", effort) } } } } : {},
    window: 128_000,
    replyRoom: 32_000,
    mend: mendChatStream,
    sawEnd: (finish) => finish.finishReason.raw !== undefined,
    search: { providerOptions: { openrouter: { plugins: [{ id: "web" }] } } },
  },
  ollama: {
    connect: connectOllama,
    mend: failOnErrorLine,
    tune: ({ effort, window, replyRoom }) => ({
      providerOptions: { ollama: { think: effort !== "low", options: { num_ctx: window, num_predict: replyRoom } } },
    }),
    window: 32_768,
    replyRoom: 8192,
    openModels: true,
    sawEnd: (finish) => finish.usage.outputTokens.total !== undefined,
  },
  "openai-compatible": {
    async connect(id, { url, key, headers }, fetch) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      // The package files a call's thought signature under this name, but sends back only what is under "google".
      return createOpenAICompatible({ name: "google", baseURL: url, apiKey: key, headers, fetch, includeUsage: true })(
        id,
      );
    },
    tune: ({ id, effort }) =>
      effort && /(^|\/)(gpt-(oss|[5-9])|o[1-9]|gemini-[3-9])/.test(id)
        ? { providerOptions: { openaiCompatible: { reasoningEffort: atMost("high", effort) } } }
        : {},
    mend: mendChatStream,
    window: 131_072,
    replyRoom: 8192,
    openModels: true,
  },
};

const EFFORTS: Effort[] = ["low", "medium", "high", "xhigh", "max"];

function atMost(top: Effort, effort: Effort): Effort {
  return EFFORTS.indexOf(effort) > EFFORTS.indexOf(top) ? top : effort;
}

/** The vendors' own clients take a base URL without the version, and these packages one with it. */
function versioned(url: string, version: string): string {
  return /\/v\d\w*$/.test(new URL(url).pathname) ? url : `${url}/${version}`;
}
