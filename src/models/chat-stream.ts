import { wholeLines } from "./whole-lines.ts";

interface Delta {
  tool_calls?: { index?: number; function?: { name?: string; arguments?: unknown } }[];
}

interface Chunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null }[];
  error?: unknown;
}

const FINISH = /"finish_reason":\s*"[^"]/;
/** Plain text, which is most of a stream, is passed on without being parsed. */
const MAY_BE_ODD = /"tool_calls":\s*\[|"finish_reason":\s*""|"usage":\s*\{/;
const STOP = `data: ${JSON.stringify({ choices: [{ index: 0, delta: {}, finish_reason: "stop" }] })}\n\n`;

/** Puts what real Chat Completions servers send into the one form that the provider packages understand. */
export async function* mendChatStream(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let form: "events" | "json" | undefined;
  let json = "";
  let finished = false;
  const mendEvent = (line: string, data: string): string => {
    finished ||= FINISH.test(data);
    if (data.trim() === "[DONE]") return finished ? line : STOP + line;
    return MAY_BE_ODD.test(data) && data.trimEnd().endsWith("}") ? eventOf(JSON.parse(data)) : line;
  };
  for await (const text of wholeLines(body)) {
    if (text.trim()) form ??= text.trimStart().startsWith("{") ? "json" : "events";
    if (form === "json") json += text;
    else yield Buffer.from(text.replace(/(?<![^\n])data:([^\r\n]*)/g, mendEvent));
  }
  // An event counts only once a blank line follows, which some servers leave out at the end.
  yield Buffer.from(`${form === "json" ? eventOf(asChunk(JSON.parse(json))) : ""}\n\n`);
}

/** A whole completion, from a server that does not stream. */
function asChunk(completion: Chunk): Chunk {
  const choices = completion.choices?.map(({ message, finish_reason }) => ({
    delta: { ...message, tool_calls: message?.tool_calls?.map((call, index) => ({ ...call, index })) },
    finish_reason: finish_reason || "stop",
  }));
  return { ...completion, choices };
}

function eventOf(chunk: Chunk): string {
  if (!chunk.error) chunk.choices ??= [];
  for (const choice of chunk.choices ?? []) {
    choice.finish_reason ||= null;
    if (!choice.delta?.tool_calls) continue;
    choice.delta.tool_calls = choice.delta.tool_calls.flatMap((call) => {
      const { name, arguments: given } = call.function ?? {};
      const text = typeof given === "string" ? given : given ? JSON.stringify(given) : "";
      const mended = { ...call, function: { name, arguments: text } };
      // OpenRouter's package shows arguments that do not parse only once a second piece comes, and else makes up "{}".
      return name && call.index !== undefined ? [mended, { index: call.index, function: { arguments: "" } }] : mended;
    });
  }
  return `data: ${JSON.stringify(chunk)}`;
}
