import { callsOf, type Message } from "../core/messages.ts";

/** The first thing in a history for which a strict provider would refuse it. */
export function historyProblem(history: readonly Message[]): string | undefined {
  if (history[0]?.role !== "user") return "it does not start with a user message";
  if (history.at(-1)?.role === "assistant") return "it ends with a reply";
  const seen = new Set<string>();
  let unanswered = "";
  for (const [index, message] of history.entries()) {
    const at = `message ${index + 1}`;
    const answered = message.role === "tool" ? message.results.map((result) => result.callId).join() : "";
    if (answered !== unanswered) return `${at} answers the calls [${answered}] where [${unanswered}] are open`;
    if (isEmpty(message)) return `${at} is empty`;
    if (message.role === "assistant" && history[index - 1]?.role === "assistant")
      return `${at} is a second reply in a row`;
    const calls = message.role === "assistant" ? callsOf(message.parts) : [];
    for (const { id, name } of calls) {
      if (seen.has(id)) return `${at} repeats the call id ${id}`;
      if (!/^[\w-]{1,40}$/.test(id) || !/^[\w-]{1,64}$/.test(name)) return `${at} has a malformed call id or tool name`;
      seen.add(id);
    }
    unanswered = calls.map((call) => call.id).join();
  }
  return undefined;
}

function isEmpty(message: Message): boolean {
  if (message.role === "user") return !message.text.trim();
  if (message.role === "tool") return message.results.length === 0;
  return !message.parts.some((part) => part.type === "call" || (part.type === "text" && part.text.trim()));
}
