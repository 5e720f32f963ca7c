// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent } from "teamloom";
import { says, scripted } from "teamloom/testing";

const model = scripted(({ opening }) => says(`[${opening}]`));
const session = new Agent({ model }).session(".", { store: ":memory:" });

const both = await session.tasks([
  { agent: "explore", description: "Changed files", prompt: "Find risky changes." },
  { agent: "verification", description: "Test gaps", prompt: "Find missing tests." },
]);
console.log(both.exitCode);

const { outcomes, budget } = await session.parallel([{ taskId: "api", agent: "review", prompt: "api" }], 50_000);
console.log(outcomes[0]?.output, budget.limitTokens);

const chains = await session.pipeline(
  ["a.ts", "b.ts"],
  [
    ({ item }) => ({ agent: "review", prompt: `review ${item}` }),
    ({ previous }) => ({ agent: "verification", prompt: `confirm ${previous?.output}` }),
  ],
);
console.log(chains.map((outcome) => outcome?.output).join());
await session.close();
