// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent, tool } from "teamloom";
import { calls, says, scripted } from "teamloom/testing";
import { z } from "zod";

const stock = tool({
  name: "stock",
  description: "How many of an item are in the warehouse.",
  input: z.object({ item: z.string() }),
  readOnly: true,
  run: ({ item }) => ({ item: item.toLowerCase(), count: 12 }),
});

const model = scripted([calls("stock", { item: "Bolts" }), says('{"count": 12}')]);
const agent = new Agent({ name: "clerk", instructions: "Answer from the stock.", model, tools: [stock] });
const session = agent.session(undefined, { store: ":memory:" });

const { status, structured } = await session.send("How many bolts?", { outputSchema: z.object({ count: z.int() }) });
console.log(status, structured?.count);
await session.close();
