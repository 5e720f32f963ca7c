import type { Policy } from "../core/config.ts";
import { LIMITS } from "../core/limits.ts";
import type { Role } from "../core/role.ts";
import type { Access, Caller, Ruling } from "./access.ts";
import { type Call, callOf, endsOf, findRestriction, modeOf, rulesAbout } from "./call.ts";
import { isHiddenState, isProtected } from "./places.ts";
import { roleVerdict } from "./role-layer.ts";
import { toolsNamed, WRITE_TOOLS } from "./rule.ts";
import { rulesOf } from "./rule-list.ts";
import { hostOf } from "./rule-match.ts";
import { closedEnds, isPlainlyReadOnly, isSafeAsRule, missingRules } from "./run-layer.ts";

const MAX_COMMAND_LENGTH = 131_072;

/** The tools that a role's list decides on, besides those of MCP servers and the host program. */
const ROLE_TOOLS = ["read", "write", "edit", "bash", "glob", "grep", "web_fetch", "web_search", "skill", "delegate"];

/** Rules on one access. It must pass both the run's policy and the agent's own rules. */
export function decide(access: Access, policy: Policy, caller: Caller): Ruling {
  const fault = faultIn(access);
  if (fault) return { verdict: "deny", reason: fault };
  const call = callOf(access, policy, caller);
  const own = roleVerdict(call);
  const reason = refusalOf(call, policy) ?? (typeof own === "object" ? `${own.refusal} ${WORK_AROUND}` : undefined);
  if (reason) return { verdict: "deny", reason };

  const missing = [...new Set(missingRules(call, policy))];
  const mustAsk =
    own === "ask" || (call.mode !== "bypassPermissions" && findRestriction(rulesOf(policy.ask, "restrict"), call));
  if (!mustAsk && missing.length === 0) return { verdict: "allow" };

  const rules = !mustAsk && wouldGrant(missing, call, policy) ? missing : [];
  const readsWeb = rules.length > 0 && (access.kind === "fetch" || access.kind === "search");
  return {
    verdict: "ask",
    what: describe(access, rules),
    rules,
    ...(readsWeb && { wider: ["WebFetch", "WebSearch"] }),
  };
}

/** Whether a tool appears in the role's requests. It does unless every use of it would be denied. */
export function offersTool(name: string, policy: Policy, role: Role): boolean {
  if (WRITE_TOOLS.includes(name) && modeOf(policy, { role }) === "plan") return false;
  const deniesAll = (texts: string[] | undefined, toolList: boolean): boolean =>
    rulesAbout(rulesOf(texts, "restrict"), name, { effect: "restrict", toolList }).some(
      (rule) => rule.paths.length + rule.patterns.length === 0,
    );
  if (deniesAll(policy.deny, false) || deniesAll(role.permissions?.deny, false)) return false;

  const isTeamTool = toolsNamed(name).includes(name) && !ROLE_TOOLS.includes(name);
  if (isTeamTool) return true;
  if (deniesAll(role.disallowedTools, true)) return false;
  const names = (texts: string[], toolList: boolean): boolean =>
    rulesAbout(rulesOf(texts, "grant"), name, { effect: "grant", toolList }).length > 0;
  if (role.tools) return names(role.tools, true);
  const { allow = [], ask = [], defaultDecision } = role.permissions ?? {};
  return defaultDecision !== "deny" || names([...allow, ...ask], false);
}

const WORK_AROUND = "Do not try to reach the same end another way. Go on without it, or report that you need it.";

function faultIn(access: Access): string | undefined {
  if (access.kind === "shell" && access.command.length > MAX_COMMAND_LENGTH) {
    return `The command is longer than ${MAX_COMMAND_LENGTH} characters. Write it to a file and run that.`;
  }
  if ("path" in access && access.path.length > LIMITS.pathChars)
    return `The path is over ${LIMITS.pathChars} characters.`;
  if (access.kind === "fetch" && !hostOf(access.url)) return "The URL has no valid host. Give a whole http(s) URL.";
  return undefined;
}

/** Why the run denies the call whatever the user might answer. */
function refusalOf(call: Call, policy: Policy): string | undefined {
  const { caller, mode, files, shell } = call;
  const rule = findRestriction(rulesOf(policy.deny, "restrict"), call);
  if (rule) return `The user's rule ${rule.text} denies this. ${WORK_AROUND}`;

  const readOnly =
    caller.readOnly ?? (mode === "plan" ? "You are read-only. Report what should change instead." : undefined);
  if (readOnly !== undefined && mayChange(call, policy)) {
    return shell
      ? `${readOnly} Outside a sandbox, only plainly read-only commands such as ls, cat and git status run.`
      : readOnly;
  }
  if (mode === "bypassPermissions") return undefined;

  for (const file of files) {
    if (file.kind === "read" && endsOf(file).some((end) => isHiddenState(end, caller))) {
      return `${file.path} is part of Teamloom's own state, which agents cannot read.`;
    }
    // A yes would not help here: the sandbox would refuse the write all the same.
    if (
      shell?.sandboxed &&
      file.kind === "write" &&
      closedEnds(file, call, policy).some((end) => isProtected(end, caller))
    ) {
      return `${file.path} is protected from shell commands. Use the write or edit tool, which asks the user.`;
    }
  }
  return undefined;
}

function mayChange(call: Call, policy: Policy): boolean {
  const { access, shell } = call;
  if (shell) return !shell.sandboxed && !isPlainlyReadOnly(shell, call, policy);
  return "readOnly" in access ? !access.readOnly : access.kind === "write";
}

/** A few calls cannot be named by a rule, such as a command that is too long for one. */
function wouldGrant(rules: string[], call: Call, policy: Policy): boolean {
  if ("readOnly" in call.access && !isSafeAsRule(call.access.kind, call.access.tool)) return false;
  return missingRules(call, { ...policy, allow: [...policy.allow, ...rules] }).length === 0;
}

/** The call in the user's words, including all that `rules` would grant beyond it. */
function describe(access: Access, rules: string[]): string {
  switch (access.kind) {
    case "read":
    case "write": {
      const path = access.path === access.realPath ? access.path : `${access.path} (a link to ${access.realPath})`;
      return access.kind === "read" && access.tool !== "read"
        ? `read ${path} and all under it`
        : `${access.kind} ${path}`;
    }
    case "shell": {
      const run = `run \`${access.command.trim()}\``;
      if (access.unsandboxed) return `${run} outside the sandbox`;
      if (rules.includes("Network")) return `${run} with network (a lasting yes gives the network to every command)`;
      return access.network ? `${run} with network` : run;
    }
    case "fetch":
      return `fetch ${access.url}${rules.length > 0 ? ` (a lasting yes covers all of ${hostOf(access.url)})` : ""}`;
    case "search":
      return "search the web";
    case "agent":
      return `delegate to ${access.name}`;
    case "skill":
      return `use the skill ${access.name}`;
    default:
      return `use the tool ${access.tool}`;
  }
}
