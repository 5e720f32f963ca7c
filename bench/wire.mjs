// One reply, `{ text: string[], calls: { id, name, json }[], tokens }`, as each provider's protocol streams it.

const OUTPUT_TOKENS = 40;

const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
const piecesOf = (json) => [json.slice(0, 5), json.slice(5, 10), json.slice(10)];

function chatCompletions({ id, text, calls, tokens }) {
  const head = { id, object: "chat.completion.chunk", created: 1_700_000_000, model: "bench-model" };
  const chunk = (delta, finish_reason = null) => event({ ...head, choices: [{ index: 0, delta, finish_reason }] });
  const usage = { prompt_tokens: tokens, completion_tokens: OUTPUT_TOKENS, total_tokens: tokens + OUTPUT_TOKENS };
  return [
    chunk({ role: "assistant", content: "" }),
    ...text.map((content) => chunk({ content })),
    ...calls.flatMap(({ id, name, json }, index) => [
      chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
      ...piecesOf(json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
    chunk({}, calls.length ? "tool_calls" : "stop"),
    event({ ...head, choices: [], usage }),
    "data: [DONE]\n\n",
  ];
}

function anthropicMessages({ id, text, calls, tokens }) {
  const block = (index, content_block, deltas) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const textDelta = (text) => ({ type: "text_delta", text });
  const jsonDelta = (partial_json) => ({ type: "input_json_delta", partial_json });
  const stop_reason = calls.length ? "tool_use" : "end_turn";
  return [
    { type: "message_start", message: { id, role: "assistant", usage: { input_tokens: tokens } } },
    ...block(0, { type: "text", text: "" }, text.map(textDelta)),
    ...calls.flatMap(({ id, name, json }, index) =>
      block(index + 1, { type: "tool_use", id, name, input: {} }, piecesOf(json).map(jsonDelta)),
    ),
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: OUTPUT_TOKENS } },
    { type: "message_stop" },
  ].map(event);
}

function openAiResponses({ id, text, calls, tokens }) {
  const item = (output_index, item, type, deltas) => [
    { type: "response.output_item.added", output_index, item },
    ...deltas.map((delta) => ({ type, output_index, item_id: item.id, delta })),
    { type: "response.output_item.done", output_index, item: { ...item, status: "completed" } },
  ];
  return [
    { type: "response.created", response: { id, created_at: 1_700_000_000, model: "bench-model" } },
    ...item(0, { type: "message", id }, "response.output_text.delta", text),
    ...calls.flatMap(({ id, name, json }, index) => {
      const call = { type: "function_call", id, call_id: id, name, arguments: json };
      return item(index + 1, call, "response.function_call_arguments.delta", piecesOf(json));
    }),
    { type: "response.completed", response: { usage: { input_tokens: tokens, output_tokens: OUTPUT_TOKENS } } },
  ].map(event);
}

function gemini({ text, calls, tokens }) {
  const chunk = (parts, finishReason) => ({ candidates: [{ content: { role: "model", parts }, finishReason }] });
  const called = ({ name, json }) => ({ functionCall: { name, args: JSON.parse(json) }, thoughtSignature: "c2ln" });
  const usageMetadata = { promptTokenCount: tokens, candidatesTokenCount: OUTPUT_TOKENS };
  return [...text.map((text) => chunk([{ text }])), { ...chunk(calls.map(called), "STOP"), usageMetadata }].map(event);
}

function ollama({ text, calls, tokens }) {
  const head = { model: "bench-model", created_at: "2024-01-01T00:00:00Z", done: false };
  const line = (message, rest) => ({ ...head, message: { role: "assistant", content: "", ...message }, ...rest });
  return [
    ...text.map((content) => line({ content })),
    ...calls.map(({ id, name, json }) =>
      line({ tool_calls: [{ id, function: { name, arguments: JSON.parse(json) } }] }),
    ),
    line({}, { done: true, done_reason: "stop", prompt_eval_count: tokens, eval_count: OUTPUT_TOKENS }),
  ].map((data) => `${JSON.stringify(data)}\n`);
}

const ROUTES = {
  "/chat/completions": chatCompletions,
  "/messages": anthropicMessages,
  "/responses": openAiResponses,
  ":streamGenerateContent?alt=sse": gemini,
  "/api/chat": ollama,
};

/** The function that writes replies for a request's path, if a protocol has that path. */
export const writerFor = (path) => Object.entries(ROUTES).find(([ending]) => path.endsWith(ending))?.[1];
