import { byRank } from "./rank.js";

export function top(players, count) {
  return players.toSorted(byRank).slice(0, count);
}
