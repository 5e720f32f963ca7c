import fc from "fast-check";
import { expect, test } from "vitest";
import { fold } from "./fold.ts";
import { checkUsage, storyOf } from "./invariants.fixture.ts";
import { chooser, move, shapes } from "./moves.fixture.ts";
import { emptyTree } from "./state.ts";
import { Tree } from "./tree.fixture.ts";
import { refuse } from "./verdict.ts";

const rolls = fc.array(fc.noBias(fc.nat(5039)), { minLength: 13, maxLength: 13 });
const moves = fc.array(rolls, { maxLength: 200, size: "max" });

/** Plays random moves on random trees. `Tree` checks the invariants at each event and each commit. */
function afterAnyMoves(seed: number, check: (tree: Tree) => void) {
  const property = fc.property(shapes, fc.boolean(), fc.noBias(moves), (shape, calm, script) => {
    const tree = new Tree(shape);
    try {
      for (const rolled of script) move(tree, chooser(rolled), calm);
      tree.settle();
      check(tree);
    } catch (error) {
      throw new Error(`${(error as Error).message}, after\n${storyOf(tree.journal.slice(-80))}`, { cause: error });
    }
  });
  const numRuns = Number(process.env.TEAMLOOM_SEEDS ?? 100);
  // Shrinking takes minutes, and the last events tell the story.
  fc.assert(property, { seed, numRuns, includeErrorInReport: true, endOnFailure: true });
}

test("the stored events fold to the same state again, and its usage adds up", () => {
  afterAnyMoves(1, ({ state, journal }) => {
    const again = emptyTree(state.id, state.config);
    for (const event of journal) fold(again, event);
    const whole = (_: string, value: unknown) => (value instanceof Map || value instanceof Set ? [...value] : value);
    expect(JSON.parse(JSON.stringify(again, whole))).toEqual(JSON.parse(JSON.stringify(state, whole)));
    const charged = journal.flatMap((event) => ("usage" in event ? event.usage : []));
    checkUsage(state, charged);
  });
});

test("from any state, a team that only ends its turns comes to an ending", () => {
  afterAnyMoves(2, (tree) => {
    const { state } = tree;
    for (let steps = 0; state.status !== "completed" && state.status !== "incomplete"; steps++) {
      expect(steps).toBeLessThan(500);
      const session = [...state.live].find(({ running }) => running);
      if (session?.turn === "calling") tree.call(session, () => refuse("No."));
      else if (session) tree.endTurn(session);
      for (const { id, status } of state.approvals.values()) {
        if (status === "pending") tree.command({ type: "answer", approval: id, allow: false });
      }
      if (state.status === "running") tree.settle();
      else tree.resume();
    }
  });
});
