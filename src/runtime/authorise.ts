import { whyReadOnly } from "../core/activity.ts";
import { requestApproval } from "../core/approvals.ts";
import { describeLease, leaseHolder } from "../core/claims.ts";
import { oneLine } from "../core/clip.ts";
import type { Policy } from "../core/config.ts";
import type { Request } from "../core/events.ts";
import type { JsonObject } from "../core/messages.ts";
import { Refusal } from "../core/refusal.ts";
import { lineageOf, type OpenCall, taskServedBy } from "../core/state.ts";
import type { Access, Caller } from "../permissions/access.ts";
import { decide } from "../permissions/decide.ts";
import { isInside } from "../permissions/path-pattern.ts";
import { isProtected } from "../permissions/places.ts";
import { pathsNamed } from "../permissions/shell-files.ts";
import type { Rule } from "../tools/team/team-context.ts";
import { hookVerdict } from "./hook-calls.ts";
import type { Actor } from "./stage.ts";
import { groundsOf, type Place } from "./workplace.ts";

export function callerOf({ stage, state, session, kit }: Actor, place: Place | undefined): Caller {
  return {
    ...groundsOf(stage.host, place),
    role: kit.role,
    mode: lineageOf(state, session).find(({ mode }) => mode)?.mode,
    readOnly: whyReadOnly(state, session),
  };
}

/**
 * Holds a call to the rules, the write leases and the `PreToolUse` hooks. It throws a `Refusal` if any of them says
 * no, gives a rule that asks the user if one of them wants that, and otherwise lets the call go ahead.
 */
export async function authorise(
  actor: Actor,
  { call, approved }: OpenCall,
  tool: string,
  accesses: Access[],
  place: Place | undefined,
): Promise<Rule | undefined> {
  const { state } = actor;
  const asks: Request[] = [];
  const caller = callerOf(actor, place);
  const policy = policyOf(actor, caller);
  for (const access of accesses) {
    const ruling = decide(await withRealPaths(access, caller, place), policy, caller);
    if (ruling.verdict === "deny") throw new Refusal(ruling.reason);
    if (ruling.verdict === "ask") asks.push(ruling);
    if (access.kind !== "write" || !place || place.checkout) continue;
    const holder = leaseHolder(state, [place.workspace.nameOf(access.realPath)], taskServedBy(state, actor.session));
    if (holder) throw new Refusal(describeLease(state, holder));
  }
  const contained = accesses.every((access) => isContained(access, caller));
  if (approved && stillAsApproved(actor, call.id, asks, contained)) return undefined;

  const own = await hookPermission(actor, call.id, tool, call.input);
  // A task's check is a shell command like any other, also for the hooks that guard those.
  const check = tool === "bash" ? undefined : accesses.find((access) => access.kind === "shell");
  const permission = check ? await hookPermission(actor, call.id, "bash", { command: check.command }) : own;
  if (own === "ask" || permission === "ask") {
    const what = asks[0]?.what ?? `call ${tool} with ${oneLine(JSON.stringify(call.input), 2000)}`;
    return ask(actor, call.id, { what, rules: [], contained });
  }
  // A hook's yes stands in for an allow rule, so it does not outrank what no rule could grant.
  const open = permission === "allow" ? asks.filter(({ rules }) => !rules.length) : asks;
  if (!open.length) return undefined;
  const rules = open.every(({ rules }) => rules.length) ? open.flatMap(({ rules }) => rules) : [];
  return ask(actor, call.id, {
    what: open.map(({ what }) => what).join(" and "),
    rules,
    wider: open[0]?.wider,
    contained,
  });
}

async function hookPermission(
  actor: Actor,
  callId: string,
  tool: string,
  input: JsonObject,
): Promise<"allow" | "ask" | undefined> {
  const fields = { tool_name: tool, tool_input: input, tool_use_id: callId };
  const hooks = await hookVerdict(actor, { hook_event_name: "PreToolUse", ...fields });
  if (hooks?.block) throw new Refusal(`A hook refused this call: ${hooks.block}`);
  return hooks?.permission;
}

/** The sandbox belongs to the machine that runs the call, so the tree does not remember the lack of one. */
function policyOf({ stage, state: { config } }: Actor, { sandboxed }: Caller): Policy {
  return stage.host.hosted && !sandboxed ? { ...config.policy, ask: [...config.policy.ask, "Bash"] } : config.policy;
}

/** While a call waited, a symlink may have come to lead it elsewhere, or its tree may have moved out of a sandbox. */
function stillAsApproved({ state, session }: Actor, callId: string, asks: Request[], contained: boolean): boolean {
  const answered = [...state.approvals.values()].findLast((one) => one.session === session.id && one.callId === callId);
  if (answered?.contained && !contained) return false;
  return asks.every(({ what }) => answered?.what.includes(what));
}

function isContained(access: Access, caller: Caller): boolean {
  if (access.kind === "shell") return caller.sandboxed && !access.network && !access.unsandboxed;
  if (!("path" in access)) return true;
  return [access.path, access.realPath].every((end) => isInside(caller.root, end) && !isProtected(end, caller));
}

export function ask({ stage, state, session }: Actor, callId: string, request: Request): Rule {
  return () => requestApproval(state, session, { callId, request, canAsk: stage.host.approvals !== "deny" });
}

/** Rules cannot see symlinks, so they are told where the files that a command names really are. */
async function withRealPaths(access: Access, caller: Caller, place: Place | undefined): Promise<Access> {
  if (access.kind !== "shell" || !place) return access;
  const located = await Promise.all(
    pathsNamed(access.command, caller).map(async (path) => [path, (await place.workspace.locate(path)).realPath]),
  );
  return { ...access, realPaths: Object.fromEntries(located) };
}
