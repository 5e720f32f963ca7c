import { Agent, tool } from "../../src/index.ts";
import { calls, type Script, says, scripted } from "../../src/testing.ts";

const CALLS_PER_REPLY = 20;

/** Runs 200 tasks, in chains, on 25 teammates. Gives the session's id. */
export function wideSession(
  dir: string,
  env: NodeJS.ProcessEnv,
  beforeFinishing = async () => {},
  onStart = (_id: string) => {},
) {
  const tasks = Array.from({ length: 200 }, (_, index) =>
    calls("create_task", {
      title: `Port module ${index + 1}`,
      description: "Port it.",
      blocked_on: index < 25 ? [] : [`T${index - 24}`],
    }),
  );
  const script: Script = async ({ tools, step }) => {
    if (tools.includes("create_task")) return step ? says("Ported.") : tasks;
    await beforeFinishing();
    return calls("update_task", { status: "done", summary: "It passes its tests." });
  };
  return run(
    new Agent({ model: scripted(script) }).session(dir, { env, team: { mode: "on", size: 25 } }),
    "Port it all.",
    onStart,
  );
}

/** Runs one agent until it has at least `events` events. Gives the session's id. */
export function longSession(dir: string, env: NodeJS.ProcessEnv, events: number) {
  let [count, stored] = [0, 0];
  const tally = tool({
    name: "tally",
    description: "Counts.",
    input: { type: "object" },
    readOnly: true,
    run: () => "Counted.",
  });
  const script: Script = ({ tools }) => {
    if (!tools.length || stored >= events) return says("That was all.");
    return [
      says(`Going on from **${count}**.`),
      ...Array.from({ length: CALLS_PER_REPLY }, () => calls("tally", { count: count++ })),
    ];
  };
  const onEvent = (event: object) => {
    if ("seq" in event) stored = Number(event.seq);
  };
  const options = { env, onEvent, team: { mode: "off" }, budget: { callsPerAssignment: events } } as const;
  return run(new Agent({ model: scripted(script), tools: [tally] }).session(dir, options), "Count slowly.");
}

async function run(session: ReturnType<Agent["session"]>, message: string, onStart?: (id: string) => void) {
  onStart?.(session.id);
  const { status, reason } = await session.send(message).finally(() => session.close());
  if (status !== "completed") throw new Error(`The run is ${status}: ${reason}`);
  return session.id;
}
