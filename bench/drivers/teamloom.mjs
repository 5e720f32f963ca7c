// Teamloom's public library at its defaults, with the journal on disk and synced. Graphs are posted to the board.
import { Agent, tool as defineTool } from "../../dist/index.js";

export default function setUp({ baseURL, apiKey, model, instructions, dataDir, tool, onText }) {
  const agent = new Agent({
    instructions,
    model: `openai-compatible/${model}`,
    baseUrl: baseURL,
    tools: [defineTool({ name: tool.name, description: tool.description, input: tool.parameters, run: tool.run })],
  });
  const options = {
    env: { TEAMLOOM_HOME: dataDir, OPENAI_COMPATIBLE_API_KEY: apiKey },
    onEvent(event) {
      if (event.type === "model.progress" && event.progress.type === "text") onText(event.progress.text);
    },
  };

  async function complete(session, work) {
    const { status, reason } = await work.finally(() => session.close());
    if (status !== "completed") throw new Error(`${status}: ${reason}`);
  }

  return {
    runAgent({ prompt }) {
      const session = agent.session(undefined, options);
      return complete(session, session.send(prompt));
    },
    runGraph(tasks, size) {
      const session = agent.session(undefined, { ...options, team: { size } });
      const graph = tasks.map(({ id, prompt, deps }) => ({ key: id, title: id, description: prompt, blockedOn: deps }));
      return complete(session, session.board.run(graph));
    },
  };
}
