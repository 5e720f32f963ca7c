// Teamloom beside its peers, interleaved: `node peers.mjs [workload…]`.
import { median, printTable, shown } from "./figures.mjs";
import { trial } from "./trial.mjs";

const DRIVERS = ["teamloom", "langgraph-sqlite", "pi", "floor-dostream", "floor"];

// Heading, the value of one trial, decimals.
const PER_STEP = ["CPU ms a step", ({ cpuMs, steps }) => cpuMs / steps, 2];
const WALL = ["Wall s", ({ wallMs }) => wallMs / 1000, 1];
const MEMORY = ["Peak MB", ({ peakRssMb }) => peakRssMb, 0];
const SENT = ["Sent MB", ({ sentMb }) => sentMb, 1];
const DISK = ["Disk MB", ({ diskMb }) => diskMb, 1];
const THROUGHPUT = { rounds: 3, columns: [PER_STEP, WALL, MEMORY, SENT, DISK] };

const PLANS = {
  fanout: THROUGHPUT,
  long: THROUGHPUT,
  crowd: THROUGHPUT,
  cold: { rounds: 15, columns: [["ms to first request", ({ firstRequestMs }) => firstRequestMs, 0], MEMORY] },
  graph: {
    rounds: 1,
    drivers: ["teamloom", "langgraph-sqlite", "floor"],
    columns: [["Makespan over the bound", ({ overBound }) => overBound, 2], WALL],
  },
};

async function compare(workload, { rounds, columns, drivers = DRIVERS }) {
  const trials = new Map(drivers.map((driver) => [driver, []]));
  for (let round = 0; round < rounds; round++) {
    for (const driver of round % 2 ? drivers.toReversed() : drivers) {
      trials.get(driver).push(await trial(driver, workload));
    }
  }
  const [[name, figureOf, digits], ...others] = columns;
  const ours = median(trials.get("teamloom").map(figureOf));
  const rows = [...trials].map(([driver, all]) => {
    const figures = all.map(figureOf);
    const range = rounds > 1 ? ` (${shown(Math.min(...figures), digits)}–${shown(Math.max(...figures), digits)})` : "";
    const rest = others.map(([, other, digits]) => shown(median(all.map(other)), digits));
    return [driver, shown(median(figures), digits) + range, shown(ours / median(figures), 2), ...rest];
  });
  printTable(workload, ["Driver", name, "Teamloom ÷ this", ...others.map(([heading]) => heading)], rows);
}

for (const workload of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PLANS)) {
  await compare(workload, PLANS[workload]);
}
