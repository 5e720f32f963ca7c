// The scheduler against a bare ready queue, on ten more random graphs.
import { printTable, shown, sum } from "./figures.mjs";
import { trial } from "./trial.mjs";
import { OTHER_GRAPHS } from "./workloads.mjs";

const DRIVERS = ["teamloom", "floor"];

// Both mostly wait for the model, so they run at the same time.
const pairs = [];
for (const graph of Object.keys(OTHER_GRAPHS)) pairs.push(await Promise.all(DRIVERS.map((one) => trial(one, graph))));

const rows = DRIVERS.map((driver, index) => {
  const figures = pairs.map((pair) => pair[index].overBound);
  const wins = pairs.filter((pair) => pair[index].wallMs < pair[1 - index].wallMs).length;
  return [driver, shown(sum(figures) / figures.length, 3), shown(Math.max(...figures), 3), wins];
});
printTable("Ten other graphs", ["Driver", "Mean makespan over the bound", "Worst", "Graphs won"], rows);
