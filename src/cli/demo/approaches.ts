export interface Approach {
  name: string;
  idea: string;
  file: string;
  /** What the scripted teammate writes there. */
  code: string;
}

export const APPROACHES: readonly Approach[] = [
  {
    name: "heap",
    idea: "keep the best so far in a binary heap with the worst of them on top",
    file: "src/heap.js",
    code: `import { byRank } from "./rank.js";

export function top(players, count) {
  if (count === 0) return [];
  // Sorted worst first, the first players already form a heap.
  const heap = players.slice(0, count).sort(byRank).reverse();
  for (let next = count; next < players.length; next++) {
    const player = players[next];
    if (byRank(player, heap[0]) > 0) continue;
    let at = 0;
    for (let child = 1; child < count; child = 2 * at + 1) {
      if (child + 1 < count && byRank(heap[child + 1], heap[child]) > 0) child++;
      if (byRank(heap[child], player) < 0) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = player;
  }
  return heap.sort(byRank);
}
`,
  },
  {
    name: "quickselect",
    idea: "partition a copy until the best are in front, and sort only those",
    file: "src/quickselect.js",
    code: `import { byRank } from "./rank.js";

export function top(players, count) {
  const list = players.slice();
  let [low, high] = [0, list.length - 1];
  while (low < high) {
    const pivot = list[(low + high) >> 1];
    let [left, right] = [low, high];
    while (left <= right) {
      while (byRank(list[left], pivot) < 0) left++;
      while (byRank(list[right], pivot) > 0) right--;
      if (left > right) break;
      const moved = list[left];
      list[left++] = list[right];
      list[right--] = moved;
    }
    if (count <= right) high = right;
    else if (count >= left) low = left;
    else break;
  }
  return list.slice(0, count).sort(byRank);
}
`,
  },
  {
    name: "shortlist",
    idea: "keep a short sorted list, and insert whoever beats its last entry",
    file: "src/shortlist.js",
    code: `import { byRank } from "./rank.js";

export function top(players, count) {
  if (count === 0) return [];
  const best = players.slice(0, count).sort(byRank);
  for (let next = count; next < players.length; next++) {
    const player = players[next];
    let at = count - 1;
    if (byRank(player, best[at]) > 0) continue;
    for (; at > 0 && byRank(player, best[at - 1]) < 0; at--) best[at] = best[at - 1];
    best[at] = player;
  }
  return best;
}
`,
  },
];
