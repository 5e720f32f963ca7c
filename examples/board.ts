// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent } from "teamloom";
import { calls, scripted } from "teamloom/testing";

const model = scripted(() => calls("update_task", { status: "done", summary: "Done." }));
const session = new Agent({ model }).session(undefined, { store: ":memory:" });

const { status, tasks, usage } = await session.board.run([
  { key: "api", title: "Design the API" },
  { key: "schema", title: "Design the schema" },
  { title: "Check that they fit", kind: "review", blockedOn: ["api", "schema"] },
]);
console.log(status, `${tasks.length} tasks, ${usage.calls} model calls`);
await session.close();
