// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent, tool } from "teamloom";
import { calls, says, scripted } from "teamloom/testing";

const forecast = tool({
  name: "forecast",
  description: "Tomorrow's weather in a city.",
  input: { type: "object", properties: { city: { type: "string" } }, required: ["city"] },
  run: ({ city }) => `Rain in ${city.trim()}.`,
});

const model = scripted([calls("forecast", { city: "Bergen" }), says("Take a coat.")]);
const agent = new Agent({ model, tools: [forecast] });
const session = agent.session(undefined, { store: ":memory:", budget: { calls: 1 } });

for await (const event of session.stream("What should I wear in Bergen?")) {
  if (event.type === "tool.finished") console.log(event.result.text);
  if (event.type === "result") console.log(event.status);
}

// With a store on disk, another process could do this.
const { output } = await agent.resume(session.id, { store: ":memory:", budget: { calls: 10 } });
console.log(output);
await session.close();
