import { posix } from "node:path";
import type { Rule } from "./rule.ts";
import type { ShellCommand, ShellLine } from "./shell-line.ts";
import type { ShellWord } from "./shell-wrappers.ts";
import { ANY, matchesWildcard } from "./wildcard.ts";

/** Variables that cannot make a program run other code. Short lower-case names are the script's own. */
const HARMLESS_VARIABLE =
  /^(CI|NODE_ENV|LANG|LC_ALL|TZ|TERM|NO_COLOR|FORCE_COLOR|PORT|RUST_BACKTRACE|RUST_LOG|PYTHONUNBUFFERED|[a-z][a-z\d]*)=/;

const GIT_OPTION_WITH_VALUE = /^(-[Cc]|--(git-dir|work-tree|namespace|config-env))$/;

export function setsOnlyHarmlessVariables({ variables }: ShellCommand): boolean {
  return variables.every((variable) => HARMLESS_VARIABLE.test(variable.value));
}

/** The commands of a line that something must allow. */
export function commandsToAllow(line: ShellLine): ShellCommand[] {
  return line.commands.filter((c) => !c.transparent && (c.words.length > 0 || !setsOnlyHarmlessVariables(c)));
}

/** Whether `commands` and `redirects` are all that the line does. */
export function isFullyRead(line: ShellLine): boolean {
  return !line.broken && !line.unknown && !line.evaluates;
}

/** Whether one of the rules spells out this very line, with no wildcard. That allows all that the line does. */
export function spellsOut(rules: Rule[], text: string): boolean {
  const line = text.trim();
  return rules.some((rule) =>
    rule.patterns.some((pattern) => !pattern.includes(ANY) && matchesWildcard(pattern, line)),
  );
}

export function allowsCommand(rules: Rule[], command: ShellCommand): boolean {
  const { variables, words } = command;
  const forms = [[...variables, ...words], ...(setsOnlyHarmlessVariables(command) ? [words] : [])];
  const unquoted = forms.filter((form) => form.every((word) => word.form === "fixed" && /^\S+$/.test(word.value)));
  const texts = [...forms.map(asWritten), ...unquoted.map(asRun)];
  return rules.some((rule) => matchesAny(rule, texts));
}

/** The first rule that matches the line, one of its pipelines, or any spelling of one of its commands. */
export function findCatching(rules: Rule[], text: string, line: ShellLine): Rule | undefined {
  if (rules.length === 0) return undefined;
  const forms = line.commands.flatMap(({ variables, words }) => [[...variables, ...words], ...spellings(words)]);
  const texts = [...new Set([text.trim(), ...line.pipelines, ...forms.map(asWritten), ...forms.map(asRun)])];
  return rules.find((rule) => matchesAny(rule, texts));
}

/** Whether one of the rules might match what the line turns out to run. */
export function mightCatch(rules: Rule[], line: ShellLine): boolean {
  if (rules.length === 0) return false;
  if (line.broken || line.unknown) return true;
  return line.commands
    .flatMap(({ words }) => spellings(words))
    .some((words) => {
      const computed = words.findIndex((word) => word.form === "computed");
      if (computed < 0) return false;
      const known = `${asRun(words.slice(0, computed))} ${/^[\w./-]*/.exec(words[computed]?.text ?? "")?.[0]}`;
      return rules.some((rule) => rule.patterns.some((pattern) => mayGoOnFrom(pattern, known)));
    });
}

function mayGoOnFrom(pattern: Rule["patterns"][number], start: string): boolean {
  const difference = start.split("").findIndex((character, at) => pattern[at] !== character);
  return difference < 0 || pattern[difference] === ANY;
}

/** The words as they are, and with the program's folder and git's own options left out. */
function spellings(words: ShellWord[]): ShellWord[][] {
  const [name] = words;
  if (!name) return [];
  const program = posix.basename(name.value);
  const bare = { ...name, text: program, value: program };
  let at = 1;
  while (program === "git" && words[at]?.value.startsWith("-")) {
    at += GIT_OPTION_WITH_VALUE.test(words[at]?.value ?? "") ? 2 : 1;
  }
  return [words, [bare, ...words.slice(1)], [bare, ...words.slice(at)]];
}

function matchesAny(rule: Rule, texts: string[]): boolean {
  if (rule.specifier === undefined) return true;
  return rule.patterns.some((pattern) => texts.some((text) => matchesWildcard(pattern, text)));
}

function asWritten(words: ShellWord[]): string {
  return words.map((word) => word.text).join(" ");
}

function asRun(words: ShellWord[]): string {
  return words.map((word) => word.value).join(" ");
}
