import type { LanguageModelV3 } from "@ai-sdk/provider";
import { createOllama } from "ollama-ai-provider-v2";
import type { Endpoint } from "./endpoint.ts";

interface ChatRequest {
  think?: boolean;
  messages: { tool_calls?: { id: string; function: { name: string } }[]; tool_call_id?: string; tool_name?: string }[];
}

/** Ollama's native API, the only one that can set the size of the context. */
export function connectOllama(id: string, endpoint: Endpoint, fetch: typeof globalThis.fetch): LanguageModelV3 {
  const { url, key, headers } = endpoint;
  return createOllama({
    baseURL: `${url.replace(/\/(api|v1)$/, "")}/api`,
    headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
    async fetch(target, init) {
      const response = await fetch(target, { ...init, body: amended(JSON.parse(String(init?.body))) });
      return response.ok && response.body ? new Response(response.body.pipeThrough(failOnErrorLine())) : response;
    },
  })(id);
}

function amended(request: ChatRequest): string {
  // The package always sends `think`. A model that cannot think refuses `true`; left out, it means "if you can".
  if (request.think) delete request.think;
  // Chat templates tell results apart by the tool's name, which the package leaves out.
  const calls = request.messages.flatMap((message) => message.tool_calls ?? []);
  const names = new Map(calls.map((call) => [call.id, call.function.name]));
  for (const message of request.messages) message.tool_name = names.get(message.tool_call_id ?? "");
  return JSON.stringify(request);
}

/** Ollama reports a fault in mid-reply as a line of its own, which the package would print and then skip. */
function failOnErrorLine(): TransformStream<Uint8Array, Uint8Array> {
  return new TransformStream({
    transform(chunk, controller) {
      const line = /^\{"error":.*/m.exec(Buffer.from(chunk).toString());
      if (line) throw new Error(line[0]);
      controller.enqueue(chunk);
    },
  });
}
