// How long the CLI takes to start, against a Node process that does nothing.
import { median, printTable, shown } from "./figures.mjs";
import { withModel } from "./model-server.mjs";
import { CLI, MODEL, runNode, withHome } from "./processes.mjs";
import { now, order } from "./workloads.mjs";

const ROUNDS = 15;

async function untilExit(args, home) {
  const start = now();
  await runNode(args, home);
  return now() - start;
}

function untilRequest(model, home) {
  return withModel(async (url, { spans }) => {
    const start = now();
    await withHome((cwd) => runNode([CLI, "run", order("first"), "--model", model, "--base-url", url], home, { cwd }));
    return spans.first.start - start;
  });
}

const COMMANDS = {
  "`node -e 0`": (home) => untilExit(["-e", "0"], home),
  "`teamloom --help`": (home) => untilExit([CLI, "--help"], home),
  "`teamloom sessions`": (home) => untilExit([CLI, "sessions"], home),
  "`teamloom run` to its first request, `openai-compatible`": (home) => untilRequest(MODEL, home),
  "`teamloom run` to its first request, `anthropic`": (home) => untilRequest("anthropic/claude-sonnet-4-5", home),
};

await withHome(async (home) => {
  const samples = Object.entries(COMMANDS).map(([name, time]) => ({ name, time, all: [] }));
  for (let round = 0; round < ROUNDS; round++) for (const { time, all } of samples) all.push(await time(home));
  const bare = median(samples[0].all);
  const rows = samples.map(({ name, all }) => [name, shown(median(all)), shown(median(all) / bare, 1)]);
  printTable("Start-up", ["Command", "ms", "÷ `node -e 0`"], rows);
});
