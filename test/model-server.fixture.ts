import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { LanguageModelV3Message, LanguageModelV3StreamPart } from "@ai-sdk/provider";
import { type ChatCompletionRequest, LLMock } from "@copilotkit/aimock";
import { onTestFinished } from "vitest";
import { type Script, type ScriptedModel, type StepPart, says, scripted } from "../src/testing.ts";

/** As a part of a reply: the stream stops here, and stays open. */
export const STALL: StepPart = says("\0stall");

/**
 * An OpenAI-compatible server that plays a script for each model id, as strictly as `scripted` does. It lives in the
 * test's process, so a script goes on where it was when the CLI is killed and resumed.
 */
export async function modelServer<Id extends string>(scripts: Record<Id, Script>) {
  const models = modelsOf(scripts);
  const server = createServer(async (request, response) => {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    try {
      const body = (await json(request)) as ChatCompletionRequest;
      stream(response, await play(models[body.model as Id], body, gone.signal));
    } catch (error) {
      // A script's own failure must not be retried, so it gets the status of an unknown model.
      const {
        statusCode = 404,
        responseHeaders,
        message,
      } = error as Error & { statusCode?: number; responseHeaders?: Record<string, string> };
      response.writeHead(statusCode, responseHeaders).end(JSON.stringify({ error: { message } }));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, ...models };
}

/** Plays one script through aimock, whose Anthropic, OpenAI and Gemini protocols are not our work. */
export async function aimockServer(script: Script) {
  const model = scripted(script);
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  mock.addFixture({
    match: { predicate: () => true },
    async response(request) {
      const parts = await play(model, request);
      const content = parts.map((part) => (part.type === "text-delta" ? part.delta : "")).join("");
      const toolCalls = parts.flatMap((part) =>
        part.type === "tool-call" ? { name: part.toolName, arguments: part.input } : [],
      );
      return toolCalls.length ? { toolCalls } : { content };
    },
  });
  await mock.start();
  onTestFinished(() => mock.stop());
  return { url: mock.url, model, paths: () => [...new Set(mock.getRequests().map(({ path }) => path))] };
}

function modelsOf<Id extends string>(scripts: Record<Id, Script>) {
  const entries = Object.entries<Script>(scripts).map(([name, script]) => [name, scripted(script, { name })]);
  return Object.fromEntries(entries) as Record<Id, ScriptedModel>;
}

async function play(model: ScriptedModel, request: ChatCompletionRequest, abortSignal?: AbortSignal) {
  const tools = request.tools?.map(({ function: { name } }) => ({ type: "function" as const, name, inputSchema: {} }));
  const { stream } = await model.doStream({ prompt: promptOf(request), tools, abortSignal });
  const parts: LanguageModelV3StreamPart[] = [];
  for await (const part of stream) parts.push(part);
  return parts;
}

/** The chat protocol gives each result a message of its own, and aimock does the same for some protocols' calls. */
function promptOf({ messages }: ChatCompletionRequest) {
  const prompt: LanguageModelV3Message[] = [];
  const names = new Map<string, string>();
  for (const { role, content, tool_calls = [], tool_call_id: toolCallId = "" } of messages) {
    const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
    const last = prompt.at(-1);
    if (role === "user") prompt.push({ role, content: [{ type: "text", text }] });
    else if (role === "tool") {
      const toolName = names.get(toolCallId) ?? "";
      const result = { type: "tool-result", toolCallId, toolName, output: { type: "text", value: text } } as const;
      if (last?.role === role) last.content.push(result);
      else prompt.push({ role, content: [result] });
    } else if (role === "assistant") {
      const parts = tool_calls.map(({ id, function: { name, arguments: input } }) => {
        names.set(id, name);
        return { type: "tool-call", toolCallId: id, toolName: name, input: JSON.parse(input) } as const;
      });
      if (last?.role === role) last.content.push(...parts);
      else prompt.push({ role, content: [...(text ? [{ type: "text", text } as const] : []), ...parts] });
    } else prompt.push({ role: "system", content: text });
  }
  return prompt;
}

function stream(response: ServerResponse, parts: LanguageModelV3StreamPart[]) {
  const send = (choice: object, more = {}) =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta: {}, ...choice }], ...more })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  let index = 0;
  for (const part of parts) {
    if (part.type === "text-delta") {
      if ("text" in STALL && part.delta === STALL.text) return;
      send({ delta: { content: part.delta } });
    } else if (part.type === "reasoning-delta") send({ delta: { reasoning_content: part.delta } });
    else if (part.type === "tool-call") {
      const call = { index: index++, id: randomUUID(), function: { name: part.toolName, arguments: part.input } };
      send({ delta: { tool_calls: [call] } });
    } else if (part.type === "finish") {
      const usage = { prompt_tokens: part.usage.inputTokens.total, completion_tokens: part.usage.outputTokens.total };
      send({ finish_reason: part.finishReason.unified.replace("-", "_") }, { usage });
    }
  }
  response.end("data: [DONE]\n\n");
}
