// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent } from "teamloom";
import { scripted } from "teamloom/testing";

const neverAnswers = scripted(
  ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason))),
);
const session = new Agent({ model: neverAnswers }).session(".", { store: ":memory:" });

await session.task({ agent: "explore", prompt: "Read everything.", background: true });
await session.task({ agent: "review", prompt: "Review everything.", background: true });

const [first] = await session.pendingSubagentTasks();
if (first) await session.cancelSubagentTask(first.taskId);
console.log((await session.subagentTasks()).map(({ status }) => status).join());

await session.cancelRun();
console.log((await session.runEvents()).filter(({ type }) => type === "session.ended").length);
await session.close();
