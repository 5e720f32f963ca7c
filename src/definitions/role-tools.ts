import { oneLine } from "../core/clip.ts";
import type { Role } from "../core/role.ts";
import type { Effect } from "../permissions/path-pattern.ts";
import { kindOfName, parseRule, type Rule, splitRules } from "../permissions/rule.ts";
import { type Field, flagOf } from "./header.ts";
import { isObject } from "./json-file.ts";
import type { Source } from "./origin.ts";
import { anchored } from "./written-rule.ts";

/** An unknown name may be a tool of the host program. One that is odd may be a denial gone wrong. */
const HOST_TOOL_NAME: Record<Effect, RegExp> = { grant: /^[a-z]/i, restrict: /^[a-z](-?\w)*$/i };

interface ToolList {
  rules: string[];
  /** Whether any of it could not be read. */
  faulty: boolean;
}

/** A role's `tools` and `disallowedTools`, in our names. Whatever cannot be read takes tools away. */
export function readRoleTools(fields: Field[], source: Source): Pick<Role, "tools" | "disallowedTools"> {
  const report = (message: string): void => source.origin.report(source.path, message);
  const allowing: string[][] = [];
  const denying: ToolList[] = [];
  for (const field of fields) {
    if (field.key === "disallowedTools") denying.push(readList(entriesOf(field), "restrict", field.key, source));
    if (field.key !== "tools") continue;
    const { on, off } = switchesOf(field) ?? { on: entriesOf(field), off: "" };
    if (off) denying.push(readList(off, "restrict", field.key, source));
    if (on || !off) allowing.push(readList(on, "grant", field.key, source).rules);
  }

  const disallowedTools = [...new Set(denying.flatMap((list) => list.rules))];
  if (denying.some((list) => list.faulty)) {
    report("it gets no tools until its list of denied tools can be read");
    return { tools: [], disallowedTools };
  }
  if (allowing.length > 1) report("tools is given more than once; only what every list allows is kept");
  const [first, ...others] = allowing.filter((rules) => !rules.includes("*"));
  const tools = first ? others.reduce(allowedByBoth, first) : null;
  if (tools?.length === 0) report("tools names no tool, so it gets none; leave the key out to inherit them all");
  return { tools, disallowedTools };
}

/** The form `{grep: true, bash: false}`. */
function switchesOf({ value }: Field): { on: string; off: string } | undefined {
  if (!isObject(value)) return undefined;
  const names = Object.keys(value);
  const isOn = (name: string): boolean => flagOf(value[name]) === true;
  if (names.some((name) => flagOf(value[name]) === undefined)) return undefined;
  return { on: names.filter(isOn).join(), off: names.filter((name) => !isOn(name)).join() };
}

function entriesOf({ value, text }: Field): string {
  if (typeof value === "string") return /^(~|null)$/.test(value) ? "" : value;
  // YAML cuts `[Agent(a, b)]` at the inner comma too, and joining mends that.
  if (Array.isArray(value) && value.every((entry) => typeof entry === "string")) return value.join(", ");
  const lines = text.split("\n").map((line) => (line.split(/\s#/, 1)[0] ?? "").replace(/^\s*- /, ""));
  return lines
    .join("\n")
    .trim()
    .replace(/^\[|\]$/g, "");
}

function readList(entries: string, effect: Effect, key: string, { path, origin }: Source): ToolList {
  const list: ToolList = { rules: [], faulty: false };
  const unknown: string[] = [];
  for (const phrase of phrasesOf(entries)) {
    const parsed = splitRules(phrase).map((word) => parseRule(word.replace(/^["']|["']$/g, "")));
    const rules = parsed.filter((rule): rule is Rule => !("problem" in rule));
    const strangers = rules.filter((rule) => kindOfName(rule.name) === "unknown");
    const garbled = strangers.some(({ name }) => parsed.length > 1 || !HOST_TOOL_NAME[effect].test(name));
    if (rules.length < parsed.length || garbled) {
      // It may be a sentence such as "all except Bash, Write", so what follows it is not to be trusted either.
      const [only] = parsed;
      const cause = only && "problem" in only ? only.problem : `"${oneLine(phrase, 80)}" is not a list of tools.`;
      origin.report(path, `${key}: ${cause} It and the rest of the list were left out.`);
      list.faulty = true;
      break;
    }
    unknown.push(...strangers.map((rule) => rule.name));
    list.rules.push(...rules.flatMap((rule) => inOurNames(rule, anchored(rule, effect, origin))));
  }
  if (unknown.length > 0) origin.report(path, `${key}: no built-in tool is called ${oneLine(unknown.join(", "), 500)}`);
  return { ...list, rules: [...new Set(list.rules)] };
}

/** Cuts at commas and line ends only, by hiding the spaces from `splitRules`. */
function phrasesOf(entries: string): string[] {
  return splitRules(entries.replace(/[ \t]/g, "\0")).map((phrase) => phrase.replaceAll("\0", " "));
}

function inOurNames({ name, tools, specifier }: Rule, texts: string[]): string[] {
  if (kindOfName(name) === "inert") return [];
  return texts.flatMap((text) => {
    const pattern = specifier === undefined ? "" : text.slice(text.indexOf("("));
    return tools.length > 0 ? tools.map((tool) => tool + pattern) : [name + pattern];
  });
}

function allowedByBoth(a: string[], b: string[]): string[] {
  const coveredBy = (rules: string[]): ((rule: string) => boolean) => {
    const all = new Set(rules);
    return (rule) => all.has(rule) || all.has(rule.split("(", 1)[0] ?? "");
  };
  return [...new Set([...a.filter(coveredBy(b)), ...b.filter(coveredBy(a))])];
}
