// Runs one case of scale-cases.mjs at one size in this process, and prints its figures as one line of JSON.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Agent, Sessions } from "../dist/index.js";
import { CLI, MODEL, runNode } from "./processes.mjs";
import { CASES } from "./scale-cases.mjs";
import { peakRssMb } from "./usage.mjs";
import { now } from "./workloads.mjs";

const [name, size, baseUrl, location] = process.argv.slice(2);
const [home, store] = [process.env.HOME, location || undefined];
const dir = join(home, "project");
mkdirSync(dir);

const figures = {};
const sessions = await Sessions.open({ store });

async function time(row, work) {
  const start = now();
  const result = await work();
  figures[row] = now() - start;
  return result;
}

await CASES[name].run(Number(size), {
  baseUrl,
  store,
  home,
  dir,
  sessions,
  figures,
  time,
  /** A session in the project folder or, with `folder: false`, without one. */
  open({ model = MODEL, folder = true, ...options } = {}) {
    const budget = { calls: 1_000_000, usd: 1_000_000 };
    return new Agent({ model, baseUrl }).session(folder ? dir : undefined, { store, budget, ...options });
  },
  /** Times a command with its start-up. The CLI has only SQLite. */
  cli: (row, ...args) => store || time(`\`teamloom ${row}\``, () => runNode([CLI, ...args], home, { cwd: dir })),
});
await sessions.close();
console.log(JSON.stringify({ ...figures, "Peak MB": peakRssMb() }));
