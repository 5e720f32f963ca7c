import { describe, expect, it } from "vitest";
import { mendChatStream } from "./chat-stream.ts";
import { ask, frames, modelAt, serve } from "./models.fixture.ts";

const ANY = "openai-compatible/x";
const DONE = "data: [DONE]\n\n";
const chunk = (delta: object, finish_reason?: string) => ({ choices: [{ index: 0, delta, finish_reason }] });
const read = (given: unknown, more = {}) => ({ function: { name: "read", arguments: given }, ...more });
const whole = (given: unknown, index = 0) => read(given, { index, id: `call_0000${index}`, type: "function" });
const [A, B] = ['{"file_path":"a"}', '{"file_path":"b"}'];
const BOTH = [{ input: { file_path: "a" } }, { input: { file_path: "b" } }];

async function replyTo(name: string, body: string) {
  const server = await serve((response) => response.end(body));
  return ask(await modelAt(name, server.url, { outageSeconds: 0 }));
}

describe.each([ANY, "openrouter/some/model"])("%s", (name) => {
  const calls = chunk({ tool_calls: [whole(A), whole(B, 1)] });
  const message = {
    role: "assistant",
    content: null,
    tool_calls: [whole(A), whole(B)].map(({ index, ...call }: { index?: number }) => call),
  };

  it.each([
    ["[DONE] and no finish_reason", frames([calls]) + DONE],
    ["no blank line at the end", frames([calls, chunk({}, "tool_calls")]).trim()],
    ["CRLF", (frames([calls]) + DONE).replaceAll("\n", "\r\n")],
    ["stop as the reason", frames([calls, chunk({}, "stop")])],
    ["arguments as objects", frames([chunk({ tool_calls: [whole(JSON.parse(A)), whole(JSON.parse(B), 1)] }, "stop")])],
    ["one JSON body", `\n \n${JSON.stringify({ choices: [{ index: 0, message }] }, null, 2)}`],
  ])("takes a whole reply with %s", async (_, body) => {
    expect((await replyTo(name, body)).parts).toMatchObject(BOTH);
  });

  it.each([
    ["just closes", frames([calls])],
    ["closes after an empty finish_reason", frames([chunk({ content: "half" }, "")])],
    ["closes within a JSON body", JSON.stringify({ choices: [{ message }] }).slice(0, -5)],
  ])("does not take a reply that %s", async (_, body) => {
    await expect(replyTo(name, body)).rejects.toMatchObject({ fault: "outage" });
  });

  it.each(["tool_calls", "stop"])("faults broken arguments that come in one piece, ending with %s", async (reason) => {
    const { parts } = await replyTo(name, frames([chunk({ tool_calls: [whole('{"file_path": a}')] }, reason)]));
    expect(parts).toMatchObject([{ input: {}, fault: expect.stringContaining("not valid JSON") }]);
  });

  it("reads an error that comes as a JSON body with status 200", async () => {
    const body = JSON.stringify({ error: { message: "maximum context length is 10 tokens" } });
    await expect(replyTo(name, body)).rejects.toMatchObject({ fault: "overflow" });
  });
});

it.each([
  ["neither index nor id", [read(A), read(B)]],
  ["one index and no id", [read(A, { index: 0 }), read(B, { index: 0 })]],
  ["one id and no index", [read(A, { id: "0" }), read(B, { id: "0" })]],
  ["a piece without a function", [whole(""), { index: 0 }, { index: 0, function: { arguments: A } }, whole(B, 1)]],
])("tells calls apart with %s", async (_, pieces) => {
  const { parts } = await replyTo(ANY, frames(pieces.map((piece) => chunk({ tool_calls: [piece] }))) + DONE);
  expect(parts).toMatchObject(BOTH);
  expect(new Set(parts.map((part) => part.type === "call" && part.id)).size).toBe(2);
});

it("counts usage that comes without choices", async () => {
  const usage = { prompt_tokens: 5, completion_tokens: 1 };
  const reply = await replyTo(ANY, frames([chunk({ content: "hi" }, "stop"), { usage }]));
  expect(reply.usage).toMatchObject({ inputTokens: 5, outputTokens: 1 });
});

it("leaves text as it is, wherever the bytes are split", async () => {
  const text = frames([chunk({ content: 'é😀\u2028data: [DONE]\n"finish_reason":""' })]);
  const bytes = async function* () {
    for (const byte of Buffer.from(text)) yield Uint8Array.of(byte);
  };
  const mended = [];
  for await (const piece of mendChatStream(bytes())) mended.push(piece);
  expect(Buffer.concat(mended).toString().trim()).toBe(text.trim());
});
