// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent } from "teamloom";
import { calls, says, scripted } from "teamloom/testing";

const leader = scripted([
  calls("delegate", { agent: "security", description: "Side effects", prompt: "Review the side effects." }),
  says("Ready to release."),
  says("Security agrees."),
]);

const session = new Agent({ model: leader }).session(".", {
  store: ":memory:",
  autoDelegation: { enabled: true, maxTasks: 4 },
  workerAgents: [
    {
      name: "security",
      description: "Reviews side effects",
      kind: "reviewer",
      model: scripted(() => says("No risks.")),
    },
  ],
});

console.log((await session.send("Is this ready to release?")).output);
console.log((await session.send("@security look once more.")).output);
console.log((await session.task({ agent: "security", prompt: "Check the uploads." })).output);
console.log((await session.subagentTasks()).map(({ status }) => status).join());
await session.close();
