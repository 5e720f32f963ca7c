// How soon news becomes a model request. With arguments, this is a process that owns the team or writes to it.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, Sessions } from "../dist/index.js";
import { percentile, printTable, shown } from "./figures.mjs";
import { withModel } from "./model-server.mjs";
import { withStores } from "./postgres.mjs";
import { benchFile, lastJsonLine, MODEL, runNode, withHome } from "./processes.mjs";
import { now, order, times } from "./workloads.mjs";

const SAMPLES = 100;
const PAUSE_MS = 50;

/** One teammate is left idle, while a slow task keeps the run going. */
const LEADER = [
  [
    ["spawn_teammate", { name: "ann", prompt: order("ann") }],
    ["create_task", { title: "Slow", description: order("slow", 0, 250_000) }],
  ],
];

/** Gives the time at which each message was sent. The pauses vary, so as not to fall into step with a timer. */
async function sendMessages(id, store, sender) {
  const sessions = await Sessions.open({ store: store || undefined });
  const sentAt = [];
  for (let index = 0; index < SAMPLES; index++) {
    await sleep(PAUSE_MS * (0.5 + Math.random()));
    sentAt.push(now());
    assert((await sessions.command(id, { type: "message", to: "ann", text: order(sender + index) })).ok);
  }
  await sessions.close();
  return sentAt;
}

async function ownTeam(baseUrl, store) {
  const options = { store: store || undefined, team: { mode: "on" } };
  const agent = new Agent({ model: MODEL, baseUrl });
  const chain = agent.session(undefined, options);
  const link = (index) => ({ key: `t${index}`, title: order(`t${index}`), blockedOn: index ? [`t${index - 1}`] : [] });
  assert.equal((await chain.board.run(times(SAMPLES + 1, link))).status, "completed");
  await chain.close();

  const team = agent.session(undefined, options);
  const running = team.send(order("leader"));
  await sleep(500);
  const near = await sendMessages(team.id, store, "near");
  const far = lastJsonLine(await runNode([benchFile("wake-up.mjs"), "send", team.id, store, "far"], process.env.HOME));
  await sleep(500);
  await team.cancelRun();
  await Promise.all([running, team.close()]);
  return { near, far };
}

function measure(store) {
  const team = async (url, { spans }) => {
    const sent = lastJsonLine(await withHome((home) => runNode([benchFile("wake-up.mjs"), "own", url, store], home)));
    const delays = (sender) => sent[sender].map((at, index) => firstRequestFrom(spans, sender, index) - at);
    return {
      "A task's last reply, to its dependant's request": times(
        SAMPLES,
        (at) => spans[`t${at + 1}`].start - spans[`t${at}`].end,
      ),
      "A message, to an idle teammate's request": delays("near"),
      "The same from another process": delays("far"),
    };
  };
  return withModel(team, { scripts: { leader: LEADER } });
}

/** A message that is delivered together with the next shows under the next one's id. */
function firstRequestFrom(spans, sender, index) {
  assert(index < SAMPLES, "The last message never arrived.");
  return spans[sender + index]?.start ?? firstRequestFrom(spans, sender, index + 1);
}

async function report(stores) {
  const rows = [];
  for (const [database, emptyStore] of Object.entries(stores)) {
    for (const [what, delays] of Object.entries(await measure(emptyStore()))) {
      rows.push([what, database, ...[0.5, 0.95].map((share) => shown(percentile(delays, share), 1))]);
    }
  }
  printTable("Wake-up", ["From, to", "Store", "p50 ms", "p95 ms"], rows);
}

const [part, ...args] = process.argv.slice(2);
if (part) console.log(JSON.stringify(await { own: ownTeam, send: sendMessages }[part](...args)));
else await withStores(report);
