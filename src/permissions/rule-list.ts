import type { Effect } from "./path-pattern.ts";
import { kindOfName, parseRule, type Rule } from "./rule.ts";

const MAX_CACHED = 20_000;
const cache: Record<Effect, Map<string, Rule[]>> = { grant: new Map(), restrict: new Map() };

/** The rules of a list, each parsed once. A malformed one grants nothing, and restricts all that it might mean. */
export function rulesOf(texts: readonly string[] | null | undefined, effect: Effect): Rule[] {
  const parsed = cache[effect];
  return (texts ?? []).flatMap((text) => {
    if (parsed.size >= MAX_CACHED) parsed.clear();
    const rules = parsed.get(text) ?? read(text, effect);
    parsed.set(text, rules);
    return rules;
  });
}

function read(text: string, effect: Effect): Rule[] {
  const rule = parseRule(text);
  if (!("problem" in rule)) return [rule];
  if (effect === "grant" || text.trim() === "") return [];
  const words = text.replace(/\([^()]*\)?/g, " ").match(/[\w.-][\w.*-]*/g) ?? [];
  const names = words.some((name) => kindOfName(name) !== "unknown") ? words : ["*"];
  return names.map(parseRule).flatMap((whole) => ("problem" in whole ? [] : [{ ...whole, text }]));
}
