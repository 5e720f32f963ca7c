// Runs many teams at once on one `teamloom serve`, against a stand-in model, while reading their boards.
// Usage: npm run build && node bench/server.mjs [teams] [teammates] [model milliseconds] [commands]. Linux only.
// `commands` is how many of a teammate's first three steps are sandboxed shell commands instead of reads.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Agent, fetch } from "undici";

const [teams = 200, teammates = 5, modelMs = 2000, commands = 0] = process.argv.slice(2).map(Number);
/** Boards are read on a fixed beat, so that a stall counts for every read that it delays. */
const READ_EVERY_MS = 20;
const STEPS_BEFORE_WRITING = 3;

function replyTo(raw) {
  const { messages, tools } = JSON.parse(raw);
  const step = messages.filter(({ role }) => role === "assistant").length;
  if (tools.some((tool) => tool.function.name === "create_task")) {
    const piece = (_, at) => ["create_task", { title: `Piece ${at}`, description: "Do it." }];
    return step ? "Done." : Array.from({ length: teammates }, piece);
  }
  if (step < commands) return [["bash", { command: "wc -l brief.md" }]];
  if (step < STEPS_BEFORE_WRITING) return [["read", { file_path: "brief.md", offset: step + 1 }]];
  return [
    ["write", { file_path: `${/<tl:task label=\\"(T\d+)/.exec(raw)[1]}.md`, content: "A finding.\n".repeat(100) }],
    ["update_task", { status: "done", summary: "Written." }],
  ];
}

const calls = { made: 0, open: 0, peak: 0 };
const model = createServer(async (request, response) => {
  const reply = replyTo(await text(request));
  calls.peak = Math.max(calls.peak, ++calls.open);
  await sleep(modelMs);
  calls.open--;
  const id = calls.made++;
  const call = ([name, input], index) => ({
    index,
    id: `c${id}_${index}`,
    function: { name, arguments: JSON.stringify(input) },
  });
  const delta = Array.isArray(reply) ? { tool_calls: reply.map(call) } : { content: reply };
  const chunk = {
    choices: [{ index: 0, delta, finish_reason: "stop" }],
    usage: { prompt_tokens: 10, completion_tokens: 5 },
  };
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
});
await once(model.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }), "listening");

const home = mkdtempSync(join(tmpdir(), "teamloom-bench-"));
const cli = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const flags = [
  "--port",
  "0",
  "--max-sessions",
  `${teams}`,
  "--log-level",
  "warn",
  "--model",
  "openai-compatible/stand-in",
];
const server = spawn(
  process.execPath,
  [...process.execArgv, cli, "serve", ...flags, "--base-url", `http://127.0.0.1:${model.address().port}/v1`],
  {
    env: { PATH: process.env.PATH, HOME: home },
    stdio: ["ignore", "pipe", "inherit"],
  },
);
const exited = once(server, "exit");
process.once("exit", () => server.kill("SIGKILL"));
/** Starts and reads have their own connections, as behind a proxy. Waiting for one counts towards a read's time. */
const pools = { GET: new Agent({ connections: 32 }), POST: new Agent({ connections: 8 }) };

try {
  let [url, key] = [];
  for await (const line of createInterface(server.stdout)) {
    key ??= /tlk_\S+/.exec(line)?.[0];
    url = /^Listening on (.*)/.exec(line)?.[1];
    if (url) break;
  }
  const api = async (path, body) => {
    const request = {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${key}` },
      body: JSON.stringify(body),
    };
    const response = await fetch(`${url}/managed-agents/v1${path}`, { ...request, dispatcher: pools[request.method] });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  const session = {
    agent_id: (await api("/agents")).data[0].id,
    environment_id: (await api("/environments")).data[0].id,
    message: "Do the pieces.",
    team: { mode: "on", size: teammates },
    files: [{ path: "brief.md", content: "A line of the brief.\n".repeat(100) }],
  };

  const ownDelay = monitorEventLoopDelay({ resolution: 1 });
  ownDelay.enable();
  const [loadBefore, began, ids, reads] = [loadavg()[0], performance.now(), [], []];
  const reading = setInterval(() => {
    const sent = performance.now();
    if (ids.length)
      reads.push(api(`/sessions/${ids[reads.length % ids.length]}/board`).then(() => performance.now() - sent));
  }, READ_EVERY_MS);
  await Promise.all(Array.from({ length: teams }, async () => ids.push((await api("/sessions", session)).session_id)));
  for (const status of ["queued", "running"])
    while ((await api(`/sessions?status=${status}&limit=1`)).data.length) await sleep(500);
  clearInterval(reading);
  const seconds = (performance.now() - began) / 1000;

  const times = (await Promise.all(reads)).sort((a, b) => a - b);
  const at = (share) => `${times[Math.ceil(times.length * share) - 1].toFixed(1)} ms`;
  const completed = (await api("/sessions?status=completed&limit=1000")).data.length;
  const peakKib = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]);
  const [user, system] = readFileSync(`/proc/${server.pid}/stat`, "utf8").split(" ").slice(13, 15).map(Number);
  console.log(`${completed} of ${teams} teams of ${teammates} completed in ${seconds.toFixed(1)} s`);
  console.log(`model calls: ${calls.made}, up to ${calls.peak} at once`);
  console.log(`peak memory: ${Math.round(peakKib / 1024)} MiB`);
  console.log(`CPU time of the server's own process: ${((user + system) / 100).toFixed(1)} s`);
  console.log(`board reads: ${times.length}, p50 ${at(0.5)}, p99 ${at(0.99)}, slowest ${at(1)}`);
  const metrics = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${key}` } })).text();
  const delay = (name) =>
    `${(new RegExp(`^nodejs_eventloop_lag_${name}_seconds (.*)`, "m").exec(metrics)[1] * 1000).toFixed(1)} ms`;
  console.log(`event-loop delay, with the timer's own 10 ms: p99 ${delay("p99")}, longest ${delay("max")}`);
  console.log(`longest stall of this program, which read times include: ${(ownDelay.max / 1e6).toFixed(1)} ms`);
  console.log(`${cpus().length} cores, load ${loadBefore.toFixed(1)} before and ${loadavg()[0].toFixed(1)} after`);
  process.exitCode = completed === teams ? 0 : 1;
} finally {
  server.kill();
  await exited;
  model.close().closeAllConnections();
  rmSync(home, { recursive: true, force: true });
}
