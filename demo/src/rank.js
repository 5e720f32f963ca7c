/** Negative if `a` ranks above `b`. */
export function byRank(a, b) {
  return b.score - a.score || a.id - b.id;
}
