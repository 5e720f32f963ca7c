import type { PermissionMode, Policy } from "../core/config.ts";
import type { Access, Caller } from "./access.ts";
import { readableFolders } from "./places.ts";
import { narrowerMode, type Rule } from "./rule.ts";
import { isAbout, matchesCall, matchesFile, type Reading } from "./rule-match.ts";
import { type FileAccess, filesOf, isScratch, type ShellFiles } from "./shell-files.ts";
import { readShellLine, type ShellLine } from "./shell-line.ts";
import { findCatching } from "./shell-match.ts";

export interface ShellCall extends ShellFiles {
  command: string;
  line: ShellLine;
  /** It would run inside the sandbox. */
  sandboxed: boolean;
  /** Which of `network` and `unsandboxed` it asks for. */
  rights: string[];
}

/** An access, with all that both layers need to know about it worked out once. */
export interface Call {
  access: Access;
  caller: Caller;
  mode: PermissionMode;
  /** The file that it names, or those of its shell line. */
  files: FileAccess[];
  shell?: ShellCall;
}

export function modeOf(policy: Policy, caller: Pick<Caller, "role" | "mode">): PermissionMode {
  return narrowerMode(narrowerMode(policy.mode, caller.role.permissionMode), caller.mode);
}

export function callOf(access: Access, policy: Policy, caller: Caller): Call {
  const call = { access, caller, mode: modeOf(policy, caller) };
  if (access.kind !== "shell") return { ...call, files: "path" in access ? [access] : [] };

  const line = readShellLine(access.command);
  const sandboxed = caller.sandboxed && !access.unsandboxed;
  // Leaving the sandbox brings the network with it.
  const rights = access.unsandboxed ? ["unsandboxed"] : access.network ? ["network"] : [];
  const shell = { ...filesOf(line, caller, access.realPaths), command: access.command, line, sandboxed, rights };
  const visible = readableFolders(policy, caller);
  const files = shell.accesses.filter(({ path }) => !(sandboxed && isScratch(path, caller, visible)));
  return { ...call, files, shell };
}

export function rulesAbout(rules: Rule[], tool: string, reading: Reading): Rule[] {
  return rules.filter((rule) => isAbout(rule, tool, reading));
}

/** The deny or ask rules that are about a shell call's commands. */
export function shellRestrictions(rules: Rule[], { rights }: ShellCall): Rule[] {
  const tools = ["bash", ...rights, ...(rights.includes("unsandboxed") ? ["network"] : [])];
  return tools.flatMap((tool) => rulesAbout(rules, tool, { effect: "restrict" }));
}

/** The first deny or ask rule that matches any part of the call. */
export function findRestriction(rules: Rule[], call: Call, toolList = false): Rule | undefined {
  const reading: Reading = { effect: "restrict", toolList };
  const { access, caller, files, shell } = call;
  if (!shell && files.length === 0) return rules.find((rule) => matchesCall(rule, access, reading));
  return (
    (shell && findCatching(shellRestrictions(rules, shell), shell.command, shell.line)) ??
    rules.find((rule) =>
      files.some((file) => endsOf(file).some((end) => matchesFile(rule, file, end, reading, caller))),
    )
  );
}

/** Both ends of a symlink, or the one path. */
export function endsOf({ path, realPath }: FileAccess): string[] {
  return path === realPath ? [path] : [path, realPath];
}
