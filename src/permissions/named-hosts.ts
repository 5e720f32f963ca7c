import type { Policy } from "../core/config.ts";
import { rulesOf } from "./rule-list.ts";
import { matchesCall } from "./rule-match.ts";

/** Whether an allow rule names this very host. Only that opens a private address: a yes to the web at large does not. */
export function namesHost(policy: Policy, host: string): boolean {
  return rulesOf(policy.allow, "grant").some(
    (rule) =>
      rule.specifier?.includes("*") === false &&
      matchesCall(rule, { kind: "fetch", url: `http://${host}/` }, { effect: "grant" }),
  );
}
