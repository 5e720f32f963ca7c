import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { Endpoint } from "./endpoint.ts";
import type { Listing } from "./prices.ts";
import { wholeLines } from "./whole-lines.ts";

const SHOW_TIMEOUT_MS = 5000;

interface ChatRequest {
  think?: boolean;
  messages: { tool_calls?: { id: string; function: { name: string } }[]; tool_call_id?: string; tool_name?: string }[];
}

interface Shown {
  capabilities?: string[];
  model_info?: Record<string, unknown>;
}

/** Ollama's native API, the only one that can set the size of the context. */
export async function connectOllama(
  id: string,
  endpoint: Endpoint,
  fetch: typeof globalThis.fetch,
): Promise<LanguageModelV3> {
  const { createOllama } = await import("ollama-ai-provider-v2");
  return createOllama({
    ...apiOf(endpoint),
    fetch: (target, init) => fetch(target, { ...init, body: amended(JSON.parse(String(init?.body))) }),
  })(id);
}

/** What the server knows of a model. If it does not say, the first call retries or names the fix. */
export async function showModel(id: string, endpoint: Endpoint, fetch: typeof globalThis.fetch): Promise<Listing> {
  const { baseURL, headers } = apiOf(endpoint);
  try {
    const response = await fetch(`${baseURL}/show`, {
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ model: id }),
      signal: AbortSignal.timeout(SHOW_TIMEOUT_MS),
    });
    const { capabilities, model_info: info = {} } = (await response.json()) as Shown;
    const longest = Number(info[`${info["general.architecture"]}.context_length`]) || undefined;
    return { longest, images: capabilities?.includes("vision") };
  } catch {
    return {};
  }
}

/** Ollama reports a fault in mid-reply as a line of its own, which the package would print and then skip. */
export async function* failOnErrorLine(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const text of wholeLines(body)) {
    const line = /(?<![^\n])\{"error":.*/.exec(text);
    if (line) throw new Error(line[0]);
    yield Buffer.from(text);
  }
}

function apiOf({ url, key, headers }: Endpoint): { baseURL: string; headers: Record<string, string> } {
  return {
    baseURL: `${url.replace(/\/(api|v1)$/, "")}/api`,
    headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
  };
}

function amended(request: ChatRequest): string {
  // The package always sends `think`. A model that cannot think refuses `true`; left out, it means "if you can".
  if (request.think) delete request.think;
  // Chat templates tell results apart by the tool's name, which the package leaves out.
  const calls = request.messages.flatMap((message) => message.tool_calls ?? []);
  const names = new Map(calls.map((call) => [call.id, call.function.name]));
  for (const message of request.messages) message.tool_name = names.get(message.tool_call_id ?? "");
  // Unasked, Ollama cuts a prompt that is too long and says nothing. A refusal leads to a compaction instead.
  return JSON.stringify({ ...request, truncate: false, shift: false });
}
