import type { Assignment, Command, Redirect, SyntaxNode, Word } from "unbash";
import { onFirstUse } from "../core/on-first-use.ts";
import { type ShellWord, unwrap } from "./shell-wrappers.ts";

/** One program with its arguments. It has no words if it only sets variables. */
export interface ShellCommand {
  variables: ShellWord[];
  words: ShellWord[];
  /** A wrapper that needs no rule of its own. What it wraps is listed too. */
  transparent: boolean;
}

/** All that can be seen of what a shell line would do. */
export interface ShellLine {
  /** Every command, however deep in substitutions, compound commands and wrappers. */
  commands: ShellCommand[];
  pipelines: string[];
  redirects: { kind: "read" | "write"; target: ShellWord }[];
  /** It has a syntax error, so the lists may lack something. */
  broken: boolean;
  /** It may run a command that is not listed. */
  unknown: boolean;
  /** It uses arithmetic or indirection, where bash can turn a variable's text into a command. */
  evaluates: boolean;
  /** Its commands may run more than once, so following `cd` does not tell where they run. */
  repeats: boolean;
}

const MAX_WRAPPERS = 8;
const MAX_NESTING = 200;
const NOT_FILES = /^\/dev\/(null|stdin|stdout|stderr|zero|u?random)$/;
const QUOTING = new Set(["Literal", "SingleQuoted", "AnsiCQuoted", "DoubleQuoted"]);

const unbash = onFirstUse<typeof import("unbash")>("unbash");

export function readShellLine(text: string): ShellLine {
  const line: ShellLine = {
    commands: [],
    pipelines: [],
    redirects: [],
    broken: text.includes("\0"),
    unknown: false,
    evaluates: false,
    repeats: false,
  };
  addScript(line, text, 0);
  // Only text that holds a substitution can become a command by being evaluated.
  const holdsCode = (word: ShellWord): boolean => word.form === "fixed" && /\$\(|`/.test(word.value);
  if (line.evaluates) line.unknown ||= line.commands.some((c) => [...c.variables, ...c.words].some(holdsCode));
  return line;
}

function addScript(line: ShellLine, source: string, wrappers: number): void {
  const visit = (node: SyntaxNode, depth: number): void => {
    if (depth > MAX_NESTING || (node.type === "Script" && node.errors?.length)) line.broken = true;
    if (depth > MAX_NESTING) return;
    if (node.type === "Command") addCommand(line, variablesOf(node), wordsOf(node), wrappers);
    if (node.type === "Redirect") addRedirect(line, node);
    if (node.type === "Pipeline") line.pipelines.push(node.commands.map(stageText).join(" | "));
    if (node.type === "For" || node.type === "Select") addCommand(line, [fixed(`${node.name.value}=`)], [], wrappers);
    if (/^(For|ArithmeticFor|Select|While|Function)$/.test(node.type)) line.repeats = true;
    if (evaluates(node)) line.evaluates = true;
    if ("script" in node && !node.script) line.broken = true;
    unbash().forEachChild(node, (child) => visit(child, depth + 1));
  };
  visit(unbash().parse(source), 0);
}

function addCommand(line: ShellLine, variables: ShellWord[], words: ShellWord[], wrappers: number): void {
  if (variables.length + words.length === 0) return;
  const wrapped = wrappers < MAX_WRAPPERS ? unwrap(words) : { unknown: true };
  const transparent = !!wrapped?.transparent && variables.length === 0;
  line.commands.push({ variables, words, transparent });
  if (wrapped?.unknown || (words[0] && words[0].form !== "fixed")) line.unknown = true;
  if (wrapped?.script !== undefined) addScript(line, wrapped.script, wrappers + 1);
  for (const inner of wrapped?.commands ?? []) {
    const name = inner.findIndex((word) => !/^\w+=/.test(word.value));
    const start = name < 0 ? inner.length : name;
    // Only `env` and `sudo` read `A=b` as a variable. To any other wrapper it is a program, which may be a path.
    if (start > 0 && !/(^|\/)(env|sudo)$/.test(words[0]?.value ?? "")) line.unknown = true;
    if (inner.slice(0, start).some((word) => word.form !== "fixed" && !word.text.endsWith('"'))) line.unknown = true;
    addCommand(line, inner.slice(0, start), inner.slice(start), wrappers + 1);
  }
}

function addRedirect(line: ShellLine, { operator, target }: Redirect): void {
  if (!target) {
    line.broken = true;
    return;
  }
  const word = wordOf(target);
  if (NOT_FILES.test(word.value) || (operator.endsWith("&") && /^(\d+-?|-)$/.test(word.value))) return;
  if (target.parts?.length === 1 && target.parts[0]?.type === "ProcessSubstitution") return;
  if (operator.startsWith("<")) line.redirects.push({ kind: "read", target: word });
  if (operator.includes(">")) line.redirects.push({ kind: "write", target: word });
}

function evaluates(node: SyntaxNode): boolean {
  switch (node.type) {
    case "ParameterExpansion":
      return node.prefix === "!" || !!node.index;
    case "Default":
      return node.operator.endsWith("=");
    case "Assignment":
      return !!node.index || node.value.type === "ArrayValue";
    case "TestUnary":
      return node.operator === "-v";
    case "TestBinary":
      return /^-(eq|ne|[lg][te])$/.test(node.operator);
    default:
      return /^(Arithmetic.*|Slice|Transform|Unknown|FileDescriptorVariable|Coproc)$/.test(node.type);
  }
}

function variablesOf(command: Command): ShellWord[] {
  return command.prefix.filter((node) => node.type === "Assignment").map(wordOf);
}

function wordsOf(command: Command): ShellWord[] {
  return command.name ? [command.name, ...command.args].map(wordOf) : [];
}

function stageText(node: SyntaxNode): string {
  return node.type === "Command"
    ? wordsOf(node)
        .map((word) => word.value)
        .join(" ")
    : "(…)";
}

function wordOf(node: Word | Assignment): ShellWord {
  if (node.type === "Word") return { text: node.text, value: node.value, form: formOf(node) };
  if (node.value.type === "ArrayValue") return { text: node.text, value: node.text, form: "computed" };
  return { text: node.text, value: `${node.name}=${node.value.value}`, form: formOf(node.value) };
}

function formOf(word: Word): ShellWord["form"] {
  const parts = (word.parts ?? []).flatMap((part) => (part.type === "DoubleQuoted" ? [...part.parts] : [part]));
  const expanding = parts.filter((part) => !QUOTING.has(part.type));
  // Bash drops what follows a NUL in $'…', and `~name` is a folder that only the machine knows.
  if (word.value.includes("\0") || /^~[^/]/.test(word.text)) return "computed";
  if (expanding.length === 0) return "fixed";
  return expanding.every((part) => part.type === "Glob") ? "glob" : "computed";
}

function fixed(text: string): ShellWord {
  return { text, value: text, form: "fixed" };
}
