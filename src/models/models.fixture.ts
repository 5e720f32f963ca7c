import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { callsOf, type Message, type ToolResult } from "../core/messages.ts";
import type { EndpointSettings, ModelSettings } from "../definitions/settings.ts";
import type { CallOptions, Model, ModelRequest, Reply } from "./model.ts";
import { type LanguageModel, Models, nameOf } from "./models.ts";
import { isBuiltIn, PROVIDERS, splitName } from "./providers.ts";

export const KEY = "made-up-key-123456";

export const NO_SETTINGS = { models: {}, endpoints: {}, aliases: {} };

const TOOLS = ["read", "write"].map((name) => ({
  name,
  description: `${name}s a file`,
  schema: { type: "object", properties: { file_path: { type: "string" } } },
}));

export const GO: Message = { role: "user", text: "go" };

export function ask(model: Model, request: Partial<ModelRequest> = {}, options: Partial<CallOptions> = {}) {
  return model.reply(
    { system: "Be brief.", tools: TOOLS, history: [GO], ...request },
    { signal: new AbortController().signal, ...options },
  );
}

/** A reply and what answers it, as the journal would return them. */
export function turn(model: Model, reply: Pick<Reply, "parts">, result: Partial<ToolResult> = {}): Message[] {
  const results = callsOf(reply.parts).map((call) => ({ callId: call.id, name: call.name, text: "ok", ...result }));
  const answer = results.length > 0 ? { role: "tool", results } : { role: "user", text: "more" };
  return JSON.parse(JSON.stringify([{ role: "assistant", model: model.name, parts: reply.parts }, answer]));
}

export function adopt(object: LanguageModel, settings: ModelSettings & EndpointSettings = {}) {
  const name = nameOf(object);
  return new Models({
    settings: { ...NO_SETTINGS, models: { [name]: settings }, endpoints: { [splitName(name).provider]: settings } },
    env: {},
    addresses: {},
    objects: new Map([[name, object]]),
  }).get(name);
}

/** A built-in provider's model at a server of the test's, with a made-up key. */
export function modelAt(name: string, url: string, settings: ModelSettings & EndpointSettings = {}) {
  const { provider } = splitName(name);
  return new Models({
    settings: { ...NO_SETTINGS, models: { [name]: settings }, endpoints: { [provider]: settings } },
    env: isBuiltIn(provider) ? { [String(PROVIDERS[provider].keyVariables[0])]: KEY } : {},
    addresses: { [provider]: { url, pinned: true } },
  }).get(name);
}

export type Answer = (response: ServerResponse) => unknown;

/** A server that gives the answers in order, and the last one from then on. */
export async function serve(...answers: Answer[]) {
  const requests: { path?: string; headers: IncomingHttpHeaders; raw: string; body: ReturnType<typeof JSON.parse> }[] =
    [];
  /** What it says of an Ollama model. */
  const shown = {};
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    if (request.url === "/api/show") return void response.end(JSON.stringify(shown));
    requests.push({ path: request.url, headers: request.headers, raw, body: JSON.parse(raw) });
    (answers[requests.length - 1] ?? answers.at(-1))?.(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, shown, server, close };
}

export function refuses(status: number, body: unknown, headers = {}): Answer {
  return (response) => response.writeHead(status, headers).end(JSON.stringify(body));
}

export function frames(events: unknown[]) {
  return events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
}

export function streams(...events: unknown[]): Answer {
  return (response) => response.writeHead(200, { "content-type": "text/event-stream" }).end(frames(events));
}
