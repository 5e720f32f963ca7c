import { z } from "zod";
import type { Crew, Role } from "../../src/core/role.ts";
import { Cast } from "../../src/sdk/cast.ts";
import type { ScriptedModel } from "../../src/testing.ts";
import { defineTool, type Tool } from "../../src/tools/tool.ts";
import type { Chance } from "./chance.ts";
import { NAMES } from "./players.ts";
import { pause } from "./provider.ts";

const CREW_MODES = ["tasks", "tasks", "coordinate", "collaborate", "route"] as const;

/** A leader with a board, or a `Team` that may hold another. Each `change` that anyone makes lands in `changes`. */
export function castFor(chance: Chance, model: ScriptedModel, changes: string[]) {
  const change = defineTool({
    name: "change",
    description: "Changes the world.",
    effect: "changes",
    input: z.object({ mark: z.string() }),
    access: () => [{ kind: "custom", tool: "change", readOnly: false }],
    async run({ mark }) {
      changes.push(mark);
      await pause(chance.oneIn(60) ? 1100 : chance.below(5));
      return { text: `Changed ${mark}` };
    },
  }) as Tool;

  const cast = new Cast();
  const addRole = (name: string, more: Partial<Role>) => {
    const role = { name, description: name, prompt: "", source: "code", tools: null, disallowedTools: [] };
    cast.addRole({ ...role, ...more }, [change]);
  };
  const crewOf = (inner?: Crew): Crew => ({
    mode: chance.pick(CREW_MODES),
    members: NAMES.map((name, index) =>
      inner && !index ? { name, role: "inner", crew: inner } : { name, role: "helper" },
    ),
    maxIterations: 1 + chance.below(4),
    shareMemberInteractions: chance.oneIn(2),
  });
  const inner = chance.oneIn(2) ? crewOf() : undefined;
  const crew = chance.oneIn(4) ? crewOf(inner) : undefined;
  addRole("helper", { maxTurns: chance.oneIn(5) ? 2 : undefined });
  addRole("inner", { crew: inner, hidden: true });
  addRole("lead", { crew, hidden: true, maxTurns: chance.oneIn(15) ? 5 : undefined });
  cast.leader = { role: "lead", model: cast.nameFor(model) };
  return cast;
}
