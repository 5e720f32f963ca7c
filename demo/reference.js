// What test.js and bench.js hold a `top` against.
import { pathToFileURL } from "node:url";

export function reference(players, count) {
  return [...players].sort((a, b) => b.score - a.score || a.id - b.id).slice(0, count);
}

/** The same players on every run. */
export function makePlayers(size, highestScore) {
  let seed = 7;
  return Array.from({ length: size }, (_, id) => {
    seed = (seed * 48271) % 2147483647;
    return { id, score: seed % (highestScore + 1) };
  });
}

export const file = process.argv[2] ?? "src/top.js";
export const { top } = await import(pathToFileURL(file).href);
