import { file, makePlayers, reference, top } from "./reference.js";

const players = makePlayers(100_000, 1_000_000);

// The best of several runs, since other work on the machine only ever adds time.
function time(candidate, runs) {
  const times = Array.from({ length: runs }, () => {
    const start = performance.now();
    candidate(players, 100);
    return performance.now() - start;
  });
  return Math.min(...times).toFixed(3);
}

console.log(`${file}: ${time(top, 25)} ms (full sort: ${time(reference, 3)} ms)`);
