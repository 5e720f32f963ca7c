import { isDeepStrictEqual } from "node:util";
import { file, makePlayers, reference, top } from "./reference.js";

const mixed = makePlayers(2000, 1_000_000);
const cases = {
  "no players": [[], 3],
  "a count of zero": [mixed, 0],
  "a count of one": [mixed, 1],
  "fewer players than the count": [makePlayers(5, 100), 10],
  "mixed scores": [mixed, 100],
  "many ties": [makePlayers(2000, 3).reverse(), 100],
  "best first": [reference(mixed, 2000), 100],
  "best last": [reference(mixed, 2000).reverse(), 100],
};

let passed = 0;
for (const [name, [players, count]] of Object.entries(cases)) {
  const input = structuredClone(players);
  if (isDeepStrictEqual(top(input, count), reference(players, count)) && isDeepStrictEqual(input, players)) passed++;
  else console.log(`FAILED: ${name}`);
}
const total = Object.keys(cases).length;
console.log(`${file}: ${passed} of ${total} tests passed`);
process.exitCode = passed === total ? 0 : 1;
