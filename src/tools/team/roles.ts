import { oneLine } from "../../core/clip.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Role } from "../../core/role.ts";
import { findRole } from "../../definitions/roles.ts";

/** The role that a model named. A miss lists the nearest ones, which is also how a model searches hundreds of roles. */
export function roleNamed(roles: Role[], name: string): Role {
  const found = findRole(roles, name);
  if (found) return found;
  const words = name.toLowerCase().match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  const score = (role: Role): number =>
    words.reduce((sum, word) => sum + 3 * Number(has(role.name, word)) + Number(has(role.description, word)), 0);
  const nearest = roles
    .filter(({ hidden }) => !hidden)
    .map((role) => ({ role, score: score(role) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, 10)
    .map(({ role }) => `- ${role.name}: ${oneLine(role.description, 120)}`);
  throw new Refusal(`There is no role "${name}". The nearest are:\n${nearest.join("\n")}`);
}

function has(text: string, word: string): boolean {
  return text.toLowerCase().includes(word);
}
