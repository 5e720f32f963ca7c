import type { Policy } from "../core/config.ts";
import { type Call, endsOf, rulesAbout, type ShellCall, shellRestrictions } from "./call.ts";
import { inProject, isInside, literalPath } from "./path-pattern.ts";
import { grantsProtected, isHiddenState, isProtected, readableFolders, workspaceFolders } from "./places.ts";
import { readingOf } from "./read-only-commands.ts";
import { kindOfName, READ_TOOLS, type Rule, WRITE_TOOLS } from "./rule.ts";
import { rulesOf } from "./rule-list.ts";
import { hostOf, isAbout, matchesCall, matchesFile, type Reading, toolOf } from "./rule-match.ts";
import type { FileAccess } from "./shell-files.ts";
import type { ShellCommand } from "./shell-line.ts";
import {
  allowsCommand,
  commandsToAllow,
  isFullyRead,
  mightCatch,
  setsOnlyHarmlessVariables,
  spellsOut,
} from "./shell-match.ts";
import { literalText } from "./wildcard.ts";

const GRANT: Reading = { effect: "grant" };

/** The narrowest allow rules that the run's policy lacks for a call. None: the call needs no yes. */
export function missingRules(call: Call, policy: Policy): string[] {
  const { access, mode, shell } = call;
  if (shell) return missingShellRules(shell, call, policy);
  if (mode === "bypassPermissions") return [];
  if ("path" in access)
    return closedEnds(access, call, policy).map((end) => fileRule(access, inProject(end, call.caller)));
  if (allowRules(policy).some((rule) => matchesCall(rule, access, GRANT))) return [];
  switch (access.kind) {
    case "fetch":
      return [`WebFetch(domain:${literalText(hostOf(access.url))})`];
    case "search":
      return ["WebSearch"];
    case "mcp":
      return [toolOf(access)];
    case "custom":
      return mode === "ask" && !access.readOnly ? [access.tool] : [];
    default:
      return [];
  }
}

/** Whether a rule made from this tool's name would grant that tool alone. */
export function isSafeAsRule(kind: "mcp" | "custom", tool: string): boolean {
  if (tool.includes("*")) return false;
  return kind === "mcp" ? /^mcp__.+__/.test(tool) : ["unknown", "inert"].includes(kindOfName(tool));
}

function allowRules(policy: Policy): Rule[] {
  // A server must be named: `mcp__*` would also trust every server that is added later.
  return rulesOf(policy.allow, "grant").filter((rule) => !/^mcp(\*|_\*|__[^_]*\*)/i.test(rule.name));
}

/** The ends of a file access that neither the mode nor a rule opens. */
export function closedEnds(file: FileAccess, { caller, mode }: Call, policy: Policy): string[] {
  const rules = allowRules(policy);
  const writable = mode === "ask" ? [] : workspaceFolders(policy, caller);
  const open = file.kind === "read" ? readableFolders(policy, caller) : writable;
  return endsOf(file).filter((end) => {
    const granting = (rule: Rule): boolean => matchesFile(rule, file, end, GRANT, caller);
    const guarded = file.kind === "write" ? isProtected(end, caller) : isHiddenState(end, caller);
    if (guarded) return !rules.some((rule) => granting(rule) && grantsProtected(rule, end, caller));
    return !open.some((folder) => isInside(folder, end)) && !rules.some(granting);
  });
}

function fileRule({ kind, tool }: FileAccess, path: string): string {
  const searches = kind === "read" && tool !== "read";
  const pattern = `/${literalPath(path)}${searches ? "/**" : ""}`;
  return `${kind === "read" ? "Read" : "Edit"}(${pattern})`;
}

function missingShellRules(shell: ShellCall, call: Call, policy: Policy): string[] {
  const exactly = (name: string): string => `${name}(${literalText(shell.command.trim())})`;
  const about = (tool: string): Rule[] => rulesAbout(allowRules(policy), tool, GRANT);
  const grantsRight = (right: string): boolean =>
    about(right).some((rule) => rule.specifier === undefined) || allowsLine(about(right), shell, call, policy);

  const bypass = call.mode === "bypassPermissions";
  const [right] = call.caller.sandboxed && !bypass ? shell.rights : [];
  const missing = right && !grantsRight(right) ? [right === "network" ? "Network" : exactly("Unsandboxed")] : [];
  const leaves = right === "unsandboxed";
  if (spellsOut(about("bash"), shell.command) || (leaves && spellsOut(about(right), shell.command))) return missing;
  if (leaves && missing.length > 0) return missing;

  const contained = shell.sandboxed && call.mode !== "ask" && !shell.line.broken;
  const runs = bypass || leaves || contained || allowsLine(about("bash"), shell, call, policy, true);
  return runs && !mightBeRestricted(shell, call, policy) ? missing : [exactly("Bash"), ...missing];
}

/** Whether the rules allow every command of the line, and its redirects pass as reads and edits. */
function allowsLine(rules: Rule[], shell: ShellCall, call: Call, policy: Policy, orPlain = false): boolean {
  if (spellsOut(rules, shell.command)) return true;
  const isOpen = (file: FileAccess): boolean => closedEnds(file, call, policy).length === 0;
  const writesOpen = call.files.filter((file) => file.kind === "write").every(isOpen);
  if (rules.some((rule) => rule.specifier === undefined)) return writesOpen;
  if (!isFullyRead(shell.line) || shell.lostRedirect || !writesOpen) return false;

  const readsOpen = !shell.lostArgument && call.files.every(isOpen);
  const commands = commandsToAllow(shell.line);
  // A bare `< file` or `$(< file)` reads with no command that a rule could speak for.
  if (!readsOpen && shell.line.redirects.some(({ kind }) => kind === "read")) return false;
  const plain = orPlain && readsOpen ? plainnessIn(shell, call, policy) : () => false;
  const ruled = (command: ShellCommand): boolean => allowsCommand(rules, command);
  const onlyReads = orPlain && call.files.every(({ kind }) => kind === "read");
  return (onlyReads || commands.some(ruled)) && commands.every((command) => plain(command) || ruled(command));
}

/** Whether a line does nothing but read. Which files it may read is a separate question. */
export function isPlainlyReadOnly(shell: ShellCall, call: Call, policy: Policy): boolean {
  const { line, lostArgument, lostRedirect } = shell;
  if (!isFullyRead(line) || lostArgument || lostRedirect || call.files.some(({ kind }) => kind === "write"))
    return false;
  return commandsToAllow(line).every(plainnessIn(shell, call, policy));
}

function plainnessIn(shell: ShellCall, call: Call, policy: Policy): (command: ShellCommand) => boolean {
  const { caller } = call;
  const hides =
    restrictsPaths(READ_TOOLS, call, policy) ||
    readableFolders(policy, caller).some((folder) => isInside(folder, caller.stateHome));
  const moves = shell.line.commands.some(({ words }) => /^(cd|pushd|popd)$/.test(words[0]?.value ?? ""));
  return (command) => {
    const use = readingOf(command);
    if (!use?.plain || !setsOnlyHarmlessVariables(command)) return false;
    // Git runs programs that a repository's configuration names, and any folder can be made into a repository.
    return shell.sandboxed || !((use.recursive && hides) || (moves && command.words[0]?.value === "git"));
  };
}

function restrictionsOn({ caller: { role }, mode }: Call, policy: Policy): Rule[] {
  const asks = mode === "bypassPermissions" ? [] : policy.ask;
  return rulesOf([...policy.deny, ...asks, ...role.disallowedTools, ...(role.permissions?.deny ?? [])], "restrict");
}

function restrictsPaths(tools: string[], call: Call, policy: Policy): boolean {
  return restrictionsOn(call, policy).some(
    (rule) => rule.paths.length > 0 && tools.some((tool) => isAbout(rule, tool, { effect: "restrict" })),
  );
}

/** Whether the part of a line that cannot be read might be something that a rule restricts. */
function mightBeRestricted(shell: ShellCall, call: Call, policy: Policy): boolean {
  if (mightCatch(shellRestrictions(restrictionsOn(call, policy), shell), shell.line)) return true;
  return !shell.sandboxed && shell.lostRedirect && restrictsPaths([...READ_TOOLS, ...WRITE_TOOLS], call, policy);
}
