import { expect, test } from "vitest";
import { layOut, NODE } from "./graph-layout.ts";

test("a task stands to the right of all that it waits for, and an implied wait gets no arrow", () => {
  const waits = new Map(Object.entries({ a: [], b: ["a"], c: ["a", "b"], d: [], e: ["c", "d"] }));
  const { places, edges } = layOut(waits);
  expect(edges.map(({ from, to }) => from + to).sort()).toEqual(["ab", "bc", "ce", "de"]);
  for (const [id, before] of waits)
    for (const other of before) expect(places.get(id).left).toBeGreaterThan(places.get(other).left + NODE.width);
});
