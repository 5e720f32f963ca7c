import { z } from "zod";
import { Refusal } from "../core/refusal.ts";
import type { Skill } from "../definitions/definitions.ts";
import { defineTool, type ToolContext } from "./tool.ts";

export interface SkillContext extends ToolContext {
  skills: readonly Skill[];
}

const SUGGESTIONS = 10;

export const skill = defineTool({
  name: "skill",
  description: "Load a skill's instructions by its name, then follow them.",
  input: z.object({ name: z.string().min(1).max(200) }),
  effect: "reads",
  access: ({ name }) => [{ kind: "skill", name }],
  run({ name }, { skills }: SkillContext) {
    const offered = skills.filter(({ hidden }) => !hidden);
    const found = offered.find((candidate) => candidate.name === name);
    if (found) return { text: instructionsOf(found) };
    if (!offered.length) throw new Refusal("There are no skills.");
    throw new Refusal(`There is no skill "${name}". The closest are: ${closest(name, offered).join(", ")}.`);
  },
});

/** A skill as a model is given it. */
export function instructionsOf({ name, body, directory }: Skill): string {
  const text = body.replace(/\$\{CLAUDE_SKILL_DIR\}/g, () => directory);
  return `Skill "${name}". Its files are in ${directory}\n\n${text}`;
}

/** Ranks names by the pairs of letters that they share with the wrong one. */
function closest(wrong: string, skills: readonly Skill[]): string[] {
  const wanted = pairsOf(wrong);
  return skills
    .map(({ name }) => {
      const pairs = [...pairsOf(name)];
      return { name, likeness: pairs.filter((pair) => wanted.has(pair)).length / (pairs.length + wanted.size) };
    })
    .sort((a, b) => b.likeness - a.likeness)
    .slice(0, SUGGESTIONS)
    .map(({ name }) => name);
}

function pairsOf(name: string): Set<string> {
  const letters = [...name.toLowerCase()];
  return new Set(letters.map((letter, at) => letter + (letters[at + 1] ?? "")));
}
