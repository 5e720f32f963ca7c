import type { ConfirmationInheritance, Role } from "../core/role.ts";
import { type Call, endsOf, findRestriction, rulesAbout } from "./call.ts";
import type { Rule } from "./rule.ts";
import { rulesOf } from "./rule-list.ts";
import { matchesCall, matchesFile, type Reading } from "./rule-match.ts";
import { allowsCommand, commandsToAllow, isFullyRead, spellsOut } from "./shell-match.ts";

/** What the agent's own rules say of a call, once its own `ask` is settled. `ask` then means "ask the user". */
export function roleVerdict(call: Call): "allow" | "ask" | { refusal: string } {
  const { role } = call.caller;
  const { allow, ask, deny, defaultDecision = allow?.length ? "ask" : "allow" } = role.permissions ?? {};
  const refuse = (why: string): { refusal: string } => ({ refusal: `The role ${role.name} ${why}.` });

  const denial =
    findRestriction(rulesOf(role.disallowedTools, "restrict"), call, true) ??
    findRestriction(rulesOf(deny, "restrict"), call);
  if (denial) return refuse(`has the deny rule ${denial.text}`);
  if (role.tools && !covers(rulesOf(role.tools, "grant"), call, true)) {
    return refuse(`may only use: ${role.tools.join(", ") || "no tools"}`);
  }

  if (!findRestriction(rulesOf(ask, "restrict"), call)) {
    if (role.tools || defaultDecision === "allow" || covers(rulesOf(allow, "grant"), call, false)) return "allow";
    if (defaultDecision === "deny") return refuse(`may only use: ${allow?.join(", ") || "no tools"}`);
  }
  const inheritance = inheritanceOf(role);
  if (inheritance === "deny_on_ask") return refuse("needs a confirmation for this, and is set not to ask for one");
  return inheritance === "auto_approve" ? "allow" : "ask";
}

function inheritanceOf({
  confirmationInheritance,
  tools,
  disallowedTools,
  permissions,
}: Role): ConfirmationInheritance {
  const hasRules = tools || [disallowedTools, permissions?.allow, permissions?.deny].some((rules) => rules?.length);
  return confirmationInheritance ?? (hasRules ? "auto_approve" : "deny_on_ask");
}

/** Whether the rules grant every part of the call. */
function covers(rules: Rule[], { access, caller, files, shell }: Call, toolList: boolean): boolean {
  const reading: Reading = { effect: "grant", toolList };
  if (!shell && files.length === 0) return rules.some((rule) => matchesCall(rule, access, reading));
  const granted = (needed: typeof files): boolean =>
    needed.every((file) =>
      endsOf(file).every((end) => rules.some((rule) => matchesFile(rule, file, end, reading, caller))),
    );
  if (!shell) return granted(files);

  const bash = rulesAbout(rules, "bash", reading);
  if (bash.some((rule) => rule.specifier === undefined) || spellsOut(bash, shell.command)) return true;
  return (
    bash.length > 0 &&
    isFullyRead(shell.line) &&
    !shell.lostRedirect &&
    commandsToAllow(shell.line).every((command) => allowsCommand(bash, command)) &&
    granted(files.filter((file) => file.kind === "write"))
  );
}
