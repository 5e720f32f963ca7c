import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";

export type Call = [name: string, input: object];
/** Calls, or text in the pieces in which it streams. */
export type Reply = string | { pieces: string[] } | Call[];
export interface Heard {
  raw: string;
  /** The replies that this member has made so far. */
  step: number;
  /** The label of its task, for a teammate. */
  task?: string;
  key?: string;
}
export type Play = (heard: Heard) => Reply | Promise<Reply>;

export const MODEL = "openai-compatible/stand-in";

/** The replies in order, and "Done." from then on. */
export function steps(...replies: Reply[]): Play {
  return ({ step }) => replies[step] ?? "Done.";
}

/** A leader who posts `count` tasks, and teammates who each write a file and finish. */
export function teamOf(count: number, beforeWork: (heard: Heard) => unknown = () => {}): Play {
  const tasks = Array.from(
    { length: count },
    (_, at): Call => ["create_task", { title: `Piece ${at}`, description: "Do it." }],
  );
  return async (heard) => {
    if (!heard.task) return steps(tasks, "Waiting.", "All in.")(heard);
    await beforeWork(heard);
    return [
      ["write", { file_path: `/workspace/${heard.task}.md`, content: `# ${heard.task}` }],
      ["update_task", { status: "done", summary: "Written." }],
    ];
  };
}

/** A model server on loopback that speaks the chat completions protocol. */
export async function standIn(play: Play) {
  const heard: Heard[] = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const { messages, tools = [] } = JSON.parse(raw);
    const leads = tools.some((tool) => tool.function.name === "create_task");
    const task = leads ? undefined : /<tl:task label=\\"(T\d+)/.exec(raw)?.[1];
    const step = messages.filter(({ role }) => role === "assistant").length;
    heard.push({ raw, step, task, key: request.headers.authorization });
    const reply = await play({ raw, step, task });
    const send = (delta: object, more = {}) =>
      response.write(
        `data: ${JSON.stringify({ choices: [{ index: 0, delta, ...more }], usage: { prompt_tokens: 10, completion_tokens: 5 } })}\n\n`,
      );
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (Array.isArray(reply)) {
      const tool_calls = reply.map(([name, input], index) => ({
        index,
        id: `call_${step}_${index}`,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      }));
      send({ tool_calls });
    } else if (typeof reply === "string") send({ content: reply });
    else for (const content of reply.pieces) await sleep(80, send({ content }));
    send({}, { finish_reason: Array.isArray(reply) ? "tool_calls" : "stop" });
    response.end("data: [DONE]\n\n");
  });
  return { url: `${await listen(server)}/v1`, heard };
}

/** Puts a server on a free port of loopback until the test ends. */
export async function listen(server: ReturnType<typeof createServer>) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
