import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { callsOf, textOf } from "../core/messages.ts";
import type { Usage } from "../core/usage.ts";
import { calls, says, scripted } from "../testing.ts";
import { adopt, ask, frames, GO, KEY, modelAt, refuses, serve, streams, turn } from "./models.fixture.ts";

const mock = new LLMock({ port: 0, host: "127.0.0.1" });
beforeAll(async () => {
  const toolCalls = ["a", "b"].map((file_path) => ({ name: "read", arguments: JSON.stringify({ file_path }) }));
  mock.onMessage("thanks", { content: "Both are fine." }).onMessage("go", { toolCalls });
  await mock.start();
});
afterAll(() => mock.stop());

const CLAUDE = "anthropic/claude-sonnet-5-5";
const ROUTED = "openrouter/anthropic/claude-sonnet-5.5";

/** The body of the request that a model sends. */
async function sent(name: string, request: Parameters<typeof ask>[1], settings = {}) {
  const server = await serve(refuses(400, { error: "no" }));
  await expect(ask(await modelAt(name, server.url, settings), request)).rejects.toMatchObject({ fault: "rejected" });
  return server.requests[0] ?? expect.unreachable();
}

describe.each([
  [CLAUDE, "", '"effort":"max"', '"type":"image"'],
  ["openai/gpt-6.1-sol", "/v1", '"effort":"max"', '"type":"input_image"'],
  ["google/gemini-3.8-flash", "", '"thinkingLevel":"high"', '"inlineData"'],
  [ROUTED, "/v1", '"effort":"xhigh"', '"type":"image_url"'],
  ["openai-compatible/gpt-oss-20b", "/v1", '"reasoning_effort":"high"', '"type":"image_url"'],
  ["ollama/qwen3", "", '"options":{"num_ctx":32768,"num_predict":8192}', '"images":["aGk="]'],
])("%s", (name, path, tuning, image) => {
  it("makes parallel calls, takes their results and answers", async () => {
    const model = await modelAt(name, mock.url + path);
    const first = await ask(model);
    expect(callsOf(first.parts).map((call) => call.input)).toEqual([{ file_path: "a" }, { file_path: "b" }]);
    let live = "";
    const second = await ask(
      model,
      { history: [GO, ...turn(model, first), { role: "user", text: "thanks" }] },
      { onProgress: (progress) => (live += progress.type === "text" ? progress.text : "") },
    );
    expect([textOf(second.parts), live, second.flaw]).toEqual(["Both are fine.", "Both are fine.", undefined]);
    expect(model.priced).toBe(!name.startsWith("openai-compatible"));
  });

  it("never returns a reply whose end is missing", async () => {
    const request = await sent(name, {});
    const whole = await fetch(mock.url + path + request.path, { method: "POST", body: request.raw });
    const text = await whole.text();
    const end = text.search(/.*("message_delta"|response\.completed|"finishReason"|"finish_reason":"|"done":true)/);
    const server = await serve(
      (response) => response.end(text.slice(0, end)),
      (response) => response.end(text),
    );
    const reply = await ask(await modelAt(name, server.url));
    expect([server.requests.length, callsOf(reply.parts).length]).toEqual([2, 2]);
  });

  it("gets effort and images in its own form", async () => {
    const model = await modelAt(name, mock.url + path);
    const history = [GO, ...turn(model, await ask(model), { images: [{ mediaType: "image/png", base64: "aGk=" }] })];
    const { raw } = await sent(name, { history, effort: "max" }, { images: true });
    expect(raw).toContain(tuning);
    expect(raw).toContain(image.replace('"]', '"'));
    expect((await sent(name, { history }, { images: false })).raw).not.toContain("aGk=");
    expect(raw.match(/cache_control/g)?.length).toBe(name.includes("claude") ? 3 : undefined);
  });

  it("names the fix for a bad key, without the key", async () => {
    const server = await serve(refuses(401, { error: { message: `Bad key ${KEY}` } }));
    const error = await ask(await modelAt(name, server.url)).catch((thrown) => thrown);
    expect(error).toMatchObject({ fault: "setup", message: expect.stringMatching(/Bad key \[hidden].*_API_KEY/) });
    expect(JSON.stringify(server.requests.map((request) => request.headers))).toContain(KEY);
  });
});

function block(index: number, content_block: object, ...deltas: object[]) {
  return [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
}

const START = {
  type: "message_start",
  message: {
    id: "m",
    usage: { input_tokens: 1000, cache_read_input_tokens: 10_000, cache_creation_input_tokens: 2000 },
  },
};
const ends = (stop_reason: string) => [
  { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 100 } },
  { type: "message_stop" },
];

it("returns signed and redacted reasoning to its provider alone, and prices cache use", async () => {
  const thinking = { type: "thinking", thinking: "" };
  const server = await serve(
    streams(
      START,
      ...block(0, thinking, { type: "thinking_delta", thinking: "hm" }, { type: "signature_delta", signature: "SIG1" }),
      ...block(1, thinking, { type: "signature_delta", signature: "SIG2" }),
      ...block(2, { type: "redacted_thinking", data: "SIG3" }),
      ...block(3, { type: "tool_use", id: "toolu_12345", name: "read", input: {} }),
      ...ends("tool_use"),
    ),
  );
  const model = await modelAt(CLAUDE, server.url);
  const reply = await ask(model);
  expect(reply.usage).toMatchObject({ inputTokens: 1000, cacheReadTokens: 10_000, cacheWriteTokens: 2000 });
  expect(reply.usage.costUsd).toBeCloseTo((1000 * 2 + 10_000 * 0.1 + 2000 * 2.5 + 100 * 10) / 1e6, 9);
  const history = [GO, ...turn(model, reply)];
  expect((await sent(CLAUDE, { history })).body.messages[1].content).toEqual([
    { type: "thinking", thinking: "hm", signature: "SIG1" },
    { type: "thinking", thinking: "", signature: "SIG2" },
    { type: "redacted_thinking", data: "SIG3" },
    { type: "tool_use", id: "toolu_12345", name: "read", input: {} },
  ]);
  expect((await sent("openai-compatible/x", { history })).raw).not.toMatch(/SIG|"hm"/);
  expect((await sent(CLAUDE, { history }, { replayReasoning: false })).raw).not.toContain("SIG");
});

const chunk = (delta: object, finish_reason?: string, usage?: object) => ({
  choices: [{ index: 0, delta, finish_reason }],
  usage,
});
const chatCall = (json: string, extra = {}) => ({
  tool_calls: [
    { index: 0, id: "call_12345", type: "function", function: { name: "write", arguments: json }, ...extra },
  ],
});
const reasoningItem = { type: "reasoning", id: "rs_1", encrypted_content: "SIG" };
const callItem = {
  type: "function_call",
  id: "fc_1",
  call_id: "call_12345",
  name: "read",
  arguments: "{}",
  status: "completed",
};

it.each([
  [
    "openai/gpt-6.1-sol",
    [reasoningItem, callItem]
      .flatMap((item, output_index): object[] =>
        ["added", "done"].map((phase) => ({ type: `response.output_item.${phase}`, output_index, item })),
      )
      .concat({ type: "response.completed", response: { usage: { input_tokens: 1, output_tokens: 1 } } }),
  ],
  [
    "google/gemini-3.8-flash",
    [
      {
        candidates: [
          {
            finishReason: "STOP",
            content: { parts: [{ functionCall: { name: "read", args: {} }, thoughtSignature: "SIG" }] },
          },
        ],
      },
    ],
  ],
  [
    ROUTED,
    [chunk({ reasoning_details: [{ type: "reasoning.encrypted", data: "SIG" }] }), chunk(chatCall("{}"), "tool_calls")],
  ],
  [
    "openai-compatible/x",
    [chunk(chatCall("{}", { extra_content: { google: { thought_signature: "SIG" } } }), "tool_calls")],
  ],
])("returns the signature of %s", async (name, events) => {
  const model = await modelAt(name, (await serve(streams(...events))).url);
  const history = [GO, ...turn(model, await ask(model))];
  expect((await sent(name, { history })).raw).toContain('"SIG"');
  expect((await sent(CLAUDE, { history })).raw).not.toContain("SIG");
});

it("asks OpenAI to store nothing and to route by the cache key", async () => {
  expect((await sent("openai/gpt-6.1-sol", { cacheKey: "tree" })).body).toMatchObject({
    store: false,
    prompt_cache_key: "tree",
    include: ["reasoning.encrypted_content"],
    tools: [{ strict: false }, { strict: false }],
  });
});

describe.each([ROUTED, "openai-compatible/x"])("arguments that end in mid-string, from %s", (name) => {
  it.each(["length", "tool_calls"])("are a fault when the reply ends with %s", async (reason) => {
    const server = await serve(streams(chunk(chatCall("")), chunk(chatCall('{"content":"ab')), chunk({}, reason)));
    const { parts, usage } = await ask(await modelAt(name, server.url));
    expect(parts).toMatchObject([{ input: {}, fault: expect.stringMatching(reason === "length" ? /limit/ : /JSON/) }]);
    expect(usage.unpricedCalls).toBe(1);
  });
});

it("takes OpenRouter's own figure for the cost", async () => {
  const usage = { prompt_tokens: 5, completion_tokens: 1, total_tokens: 6, cost: 0.25 };
  const server = await serve(streams(chunk({ content: "hi" }, "stop", usage)));
  expect((await ask(await modelAt("openrouter/new/model", server.url))).usage).toMatchObject({
    costUsd: 0.25,
    unpricedCalls: 0,
  });
});

it("searches with the provider's tool and counts the fee", async () => {
  const found = { type: "web_search_result", url: "https://example.com/", title: "Example", encrypted_content: "x" };
  const server = await serve(
    streams(
      START,
      ...block(0, { type: "server_tool_use", id: "s", name: "web_search", input: {} }),
      ...block(1, { type: "web_search_tool_result", tool_use_id: "s", content: [found] }),
      ...block(2, { type: "text", text: "" }, { type: "text_delta", text: "Found." }),
      ...ends("end_turn"),
    ),
  );
  const answer = await (await modelAt(CLAUDE, server.url)).search?.("q", { signal: new AbortController().signal });
  expect(answer?.text).toBe("Found.\n\nSources:\n- Example: https://example.com/");
  expect(answer?.usage.costUsd).toBeCloseTo(0.019, 9);
  expect(server.requests[0]?.body.tools).toMatchObject([{ type: "web_search_20250305" }]);
});

it.each(["silence", "pings"])("retries half a reply followed by %s, but waits out a local queue", async (kind) => {
  const text = block(0, { type: "text", text: "" }, { type: "text_delta", text: "half" });
  const server = await serve(
    (response) => {
      response.write(frames([START, ...text]));
      const pings = setInterval(() => kind === "pings" && response.write(frames([{ type: "ping" }])), 20);
      response.on("close", () => clearInterval(pings));
    },
    (response) => setTimeout(streams(START, ...text, ...ends("end_turn")), 600, response),
  );
  const reply = await ask(await modelAt(CLAUDE, server.url, { idleTimeoutSeconds: 0.3 }));
  expect([textOf(reply.parts), server.requests.length]).toEqual(["half", 2]);
});

it("fails at once, with the fix, on a missing Ollama model or server", async () => {
  const server = await serve(refuses(404, { error: "model 'qwen3' not found" }));
  await expect(ask(await modelAt("ollama/qwen3", server.url))).rejects.toThrow("ollama pull qwen3");
  const closed = await serve();
  closed.close();
  await expect(ask(await modelAt("ollama/qwen3", closed.url))).rejects.toThrow("ollama serve");
});

it("fits the window and images to what Ollama says of a model, and forbids truncation", async () => {
  const server = await serve(refuses(400, { error: "the prompt is longer than the context length" }));
  const model_info = { "general.architecture": "llama", "llama.context_length": 9000 };
  Object.assign(server.shown, { model_info, capabilities: ["tools", "vision"] });
  const model = await modelAt("ollama/small", server.url);
  expect(model).toMatchObject({ inputLimit: 6000, takesImages: true });
  await expect(ask(model)).rejects.toMatchObject({ fault: "overflow" });
  expect(server.requests[0]?.body).toMatchObject({ options: { num_ctx: 9000 }, truncate: false, shift: false });
  expect((await modelAt("ollama/small", server.url, { contextWindow: 50_000 })).inputLimit).toBe(6000);
});

it("asks a Claude that thinks unasked for a summary, and older ones for nothing that they lack", async () => {
  expect((await sent(CLAUDE, {})).body.thinking).toEqual({ type: "adaptive", display: "summarized" });
  for (const id of ["claude-haiku-4-5", "claude-3-7-sonnet-latest"]) {
    expect((await sent(`anthropic/${id}`, { effort: "high" })).raw).not.toMatch(/thinking|effort/);
  }
});

const STALE = { message: "messages.1.content.0: Invalid `signature` in `thinking` block." };

it.each([
  [
    CLAUDE,
    STALE,
    [
      START,
      ...block(0, { type: "redacted_thinking", data: "SIG" }),
      ...block(1, { type: "tool_use", id: "toolu_12345", name: "read", input: {} }),
      ...ends("tool_use"),
    ],
  ],
  [
    ROUTED,
    { message: "Provider returned error", metadata: { raw: JSON.stringify({ error: STALE }) } },
    [chunk({ reasoning_details: [{ type: "reasoning.encrypted", data: "SIG" }] }), chunk(chatCall("{}"), "tool_calls")],
  ],
  [
    "openai-compatible/x",
    { message: "reasoning_content is unsupported" },
    [chunk({ reasoning_content: "SIG", content: "Hi" }, "stop")],
  ],
])("goes on without the reasoning that %s refuses, and still returns newer reasoning", async (name, error, events) => {
  const server = await serve(streams(...events), refuses(400, { error }), streams(...events));
  const model = await modelAt(name, server.url);
  const history = [GO, ...turn(model, await ask(model))];
  history.push(...turn(model, await ask(model, { history })));
  await ask(model, { history });
  expect(server.requests.map(({ raw }) => raw.match(/"SIG"/g)?.length ?? 0)).toEqual([0, 1, 0, 1]);

  const refusing = await serve(refuses(400, { error }));
  await expect(ask(await modelAt(name, refusing.url), { history })).rejects.toMatchObject({ fault: "rejected" });
  expect(refusing.requests).toHaveLength(2);
});

it("goes on without an image that the provider refuses, and says so to the model", async () => {
  const error = { message: "At least one of the image dimensions exceed max allowed size: 8000 pixels" };
  const server = await serve(refuses(400, { error }), streams(START, ...ends("end_turn")));
  const model = await modelAt(CLAUDE, server.url);
  const parts = [{ type: "call" as const, id: "toolu_12345", name: "read", input: {} }];
  await ask(model, {
    history: [GO, ...turn(model, { parts }, { images: [{ mediaType: "image/png", base64: "aGk=" }] })],
  });
  expect(server.requests.map(({ raw }) => /aGk=|Image left out/.exec(raw)?.[0])).toEqual(["aGk=", "Image left out"]);
});

it("charges for an attempt that broke off, and not for one that was refused", async () => {
  const text = block(0, { type: "text", text: "" }, { type: "text_delta", text: "x".repeat(4000) });
  const server = await serve(
    refuses(529, {}, { "retry-after": "0" }),
    streams(START, ...text),
    streams(START, ...text, ...ends("end_turn")),
  );
  const wasted: Usage[] = [];
  const request = { system: "y".repeat(400_000) };
  const reply = await ask(await modelAt(CLAUDE, server.url), request, { onWaste: (usage) => wasted.push(usage) });
  expect(wasted).toMatchObject([{ calls: 0, outputTokens: 1000, costUsd: expect.closeTo(0.21, 2) }]);
  expect(reply.usage.inputTokens).toBe(1000);
});

it("drives a v4 model object, with images in that version's form", async () => {
  const inner = scripted([calls("read", { file_path: "a.png" }), says("A cat.")]);
  const prompts: unknown[] = [];
  const doStream = (options: never) => {
    prompts.push((options as { prompt: unknown }).prompt);
    return inner.doStream(options);
  };
  const model = await adopt({ specificationVersion: "v4", provider: "other.chat", modelId: "m", doStream });
  const history = [GO, ...turn(model, await ask(model), { images: [{ mediaType: "image/png", base64: "aGk=" }] })];
  expect(textOf((await ask(model, { history })).parts)).toBe("A cat.");
  expect(JSON.stringify(prompts[1])).toContain(
    '{"type":"file","mediaType":"image/png","data":{"type":"data","data":"aGk="}}',
  );
});

it("reports the error line in an Ollama stream", async () => {
  const server = await serve((response) => response.end('{"error":"the runner died"}\n'));
  await expect(ask(await modelAt("ollama/qwen3", server.url, { outageSeconds: 0 }))).rejects.toThrow("the runner died");
});

it("takes a web page for a wrong address", async () => {
  const server = await serve(refuses(200, "<html>", { "content-type": "text/html" }));
  await expect(ask(await modelAt("openai-compatible/x", server.url))).rejects.toThrow("ends in /v1");
});
