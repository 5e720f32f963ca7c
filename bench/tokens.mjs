// What a team costs in model calls and input, from the CLI's requests as they go over the wire to Anthropic's API.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { printTable, shown, sum } from "./figures.mjs";
import { withModel } from "./model-server.mjs";
import { CLI, runNode, withHome } from "./processes.mjs";
import { KILOBYTE, REPORT, times } from "./workloads.mjs";

const CHARS_PER_TOKEN = 4;
/** How many blocks before a mark Anthropic looks for a prefix that it has cached. */
const LOOKBACK = 20;

/** The leader posts all tasks in one reply. Gives every request of the run. */
function runTeam(scripts) {
  const requests = [];
  const posting = scripts.map((_, index) => [
    "create_task",
    { title: `Part ${index}`, description: `WORK id=t${index}` },
  ]);
  const team = (url) =>
    withHome(async (home) => {
      const cwd = join(home, "project");
      mkdirSync(cwd);
      for (let file = 0; file < 10; file++) writeFileSync(join(cwd, `${file}.txt`), KILOBYTE);
      const model = ["--model", "anthropic/claude-sonnet-4-5", "--base-url", url];
      await runNode([CLI, "run", "WORK id=leader", "--team", "on", "--size", "8", ...model], home, { cwd });
      return requests;
    });
  return withModel(team, {
    scripts: { leader: [posting], ...Object.fromEntries(scripts.map((script, index) => [`t${index}`, script])) },
    onRequest: ({ id }, body) => requests.push({ id, body: JSON.parse(body) }),
  });
}

const read = (step) => ["read", { file_path: `${step}.txt` }];

async function coordination(tasks) {
  const script = [[read(0)], [read(1)], REPORT];
  const requests = await runTeam(times(tasks, () => script));
  const leader = requests.filter(({ id }) => id === "leader").length;
  return [tasks, leader, requests.length - leader - tasks * script.length];
}

/** A request's prefixes, block by block in the order in which the provider caches them. */
function prefixesOf({ tools, system, messages }) {
  const blocks = [
    ...tools,
    ...system,
    ...messages.flatMap(({ role, content }) => content.map((one) => ({ role, ...one }))),
  ];
  const hash = createHash("sha256");
  let bytes = 0;
  return blocks.map(({ cache_control, ...block }) => {
    const json = JSON.stringify(block);
    bytes += Buffer.byteLength(json);
    return { key: hash.update(json).copy().digest("hex"), bytes, marked: Boolean(cache_control) };
  });
}

function reuse(requests) {
  const [sent, cached, lastOf] = [new Set(), new Set(), new Map()];
  const each = requests.map(({ id, body }) => {
    const prefixes = prefixesOf(body);
    const inReach = (index) => prefixes.slice(index, index + LOOKBACK).some(({ marked }) => marked);
    const figures = {
      all: prefixes.at(-1).bytes,
      repeated: prefixes.findLast(({ key }) => sent.has(key))?.bytes ?? 0,
      hit: prefixes.findLast(({ key }, index) => cached.has(key) && inReach(index))?.bytes ?? 0,
      rewrites: Number(lastOf.has(id) && !prefixes.some(({ key }) => key === lastOf.get(id))),
    };
    for (const { key, marked } of prefixes) {
      sent.add(key);
      if (marked) cached.add(key);
    }
    lastOf.set(id, prefixes.at(-1).key);
    return figures;
  });
  return (name) => sum(each.map((figures) => figures[name]));
}

/** Ten reads, with a notice and a message to a teammate on the way. */
function chattyTask(index) {
  const replies = times(10, (step) => [read(step)]);
  replies[2].push(["post", { kind: "notice", text: `Part ${index} keeps its records in ${index % 10}.txt.` }]);
  replies[5].push(["send_message", { to: `self-${((index + 3) % 8) + 1}`, message: `Part ${index} is half done.` }]);
  return [...replies, REPORT];
}

const rounds = [];
for (const tasks of [2, 20, 200]) rounds.push(await coordination(tasks));
printTable("Coordination", ["Tasks in the round", "Leader's calls", "Teammates' calls besides the work"], rounds);

const requests = await runTeam(times(24, chattyTask));
for (const word of ["keeps its records", "is half done"]) {
  const told = ({ role, content }) => role === "user" && content.some(({ text }) => text?.includes(word));
  assert(
    requests.some(({ body }) => body.messages.some(told)),
    `Nobody was told "${word}".`,
  );
}
const total = reuse(requests);
const share = (name) => `${shown((100 * total(name)) / total("all"), 1)}%`;
const { system, tools } = requests.find(({ id }) => id === "t0").body;
const promptChars = JSON.stringify([system, tools]).length;
printTable(
  "Input",
  ["Measure", "Figure"],
  [
    ["Input that repeats an earlier request's prefix", share("repeated")],
    ["Input that the cache marks let the provider read from its cache", share("hit")],
    ["Requests that rewrite their history", `${total("rewrites")} of ${requests.length}`],
    [
      "A default teammate's system prompt and tools",
      `${shown(promptChars)} characters, about ${shown(promptChars / CHARS_PER_TOKEN)} tokens`,
    ],
  ],
);
