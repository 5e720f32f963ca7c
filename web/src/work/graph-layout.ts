import { Graph, layout, type Point } from "@dagrejs/dagre";

export const NODE = { width: 236, height: 72 };
const MARGIN = 28;

interface Layout {
  size: { width: number; height: number };
  places: Map<string, { left: number; top: number }>;
  edges: { from: string; to: string; path: string }[];
}

/** Places tasks, given what each one waits for. */
export function layOut(waits: Map<string, string[]>): Layout {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 16, ranksep: 64, marginx: MARGIN, marginy: MARGIN });
  // dagre stacks from the bottom, and T1 belongs at the top.
  for (const id of [...waits.keys()].reverse()) graph.setNode(id, { ...NODE });
  for (const [from, to] of directWaits(waits).reverse()) graph.setEdge(from, to, {});
  layout(graph);

  const places = [...waits.keys()].map((id) => {
    const { x, y } = graph.node(id);
    return [id, { left: x - NODE.width / 2, top: y - NODE.height / 2 }] as const;
  });
  const edges = graph.edges().map((edge) => {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    // Its points lie by turns in a rank and in the gap after it.
    const passed = (graph.edge(edge).points as Point[]).slice(1, -1).filter((_, index) => index % 2);
    return { from: edge.v, to: edge.w, path: curveThrough(from, [...passed, to]) };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { size: { width, height }, places: new Map(places), edges };
}

/** Leaves out each wait that others imply, which says nothing more and makes a layout far slower. */
function directWaits(waits: Map<string, string[]>): [string, string][] {
  const ancestors = new Map<string, Set<string>>();
  // A task can only wait for those that were posted before it.
  return [...waits].flatMap(([id, before]) => {
    const implied = new Set(before.flatMap((other) => [...(ancestors.get(other) ?? [])]));
    ancestors.set(id, new Set([...implied, ...before]));
    return before
      .filter((other) => waits.has(other) && !implied.has(other))
      .map((other): [string, string] => [other, id]);
  });
}

/** Runs level through each rank that an edge passes, and bends only in the gaps between ranks. */
function curveThrough(start: Point, centres: Point[]): string {
  const half = NODE.width / 2;
  const bends = centres.map(({ x, y }, index) => {
    const previous = centres[index - 1] ?? start;
    const gap = (previous.x + x) / 2;
    return `H${previous.x + half}C${gap} ${previous.y} ${gap} ${y} ${x - half} ${y}`;
  });
  return `M${start.x + half} ${start.y}${bends.join("")}`;
}
