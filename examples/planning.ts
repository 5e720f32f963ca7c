// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent } from "teamloom";
import { says, scripted } from "teamloom/testing";

// The role `plan` is called first, and the agent then gets the request with its plan.
const model = scripted([says("1. Rename it. 2. Update the callers."), says("Renamed.")]);
const session = new Agent({ model }).session(".", { store: ":memory:", planningMode: "enabled" });

const { output } = await session.send("Rename parse to read.");
const [plan] = await session.subagentTasks();
console.log(plan?.output, output);
await session.close();
