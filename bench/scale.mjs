// Each large case at its usual size and at ten times it: `node scale.mjs [case…]`.
import { printTable, shown } from "./figures.mjs";
import { withModel } from "./model-server.mjs";
import { withStores } from "./postgres.mjs";
import { benchFile, lastJsonLine, runNode, withHome } from "./processes.mjs";
import { CASES, SCRIPTS } from "./scale-cases.mjs";

function measure(name, size, store) {
  const run = (url) =>
    withHome((home) => runNode(["--expose-gc", benchFile("scale-trial.mjs"), name, size, url, store], home));
  return withModel(run, { scripts: SCRIPTS }).then(lastJsonLine);
}

await withStores(async (stores) => {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES)) {
    const { size, unit, bothStores } = CASES[name];
    const columns = [];
    for (const [database, emptyStore] of Object.entries(stores).slice(0, bothStores ? 2 : 1)) {
      for (const amount of [size, 10 * size]) {
        const heading = `${shown(amount)} ${unit}${bothStores ? `, ${database}` : ""}`;
        columns.push({ heading, figures: await measure(name, amount, emptyStore()) });
      }
    }
    const cell = (figure) => (figure === undefined ? "–" : shown(figure, figure < 10 ? 1 : 0));
    const rows = Object.keys(columns[0].figures).map((row) => [
      row,
      ...columns.map(({ figures }) => cell(figures[row])),
    ]);
    printTable(name, ["ms, unless stated", ...columns.map(({ heading }) => heading)], rows);
  }
});
