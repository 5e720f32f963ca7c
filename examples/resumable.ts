// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent } from "teamloom";
import { says, scripted } from "teamloom/testing";

// Run it twice: the second time, both lanes come from the default store.
const model = scripted(() => says("No faults."));
const session = new Agent({ model }).session(".");

const lanes = ["api", "cli"].map((part) => ({ taskId: part, agent: "review", prompt: `Review the ${part}.` }));
const outcomes = await session.parallelResumable(lanes, "release-1.4");
console.log(`${outcomes.filter(({ success }) => success).length} lanes, ${model.requests.length} model calls`);
