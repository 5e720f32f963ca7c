import type { AgentOptions } from "../../sdk/agent.ts";
import type { SessionOptions } from "../../sdk/options.ts";
import { demoModel, SCRIPT_RULES } from "./script.ts";

/** The demo's team, played by the named model or else by the script, with none of the user's roles, hooks or servers. */
export function demoTeam(name?: string, paceMs?: number): { agent: AgentOptions; options: SessionOptions } {
  // These commands run the team's own code, so a real model gets them only in the sandbox or with the user's yes.
  const grants = name === undefined && { mode: "default", allow: SCRIPT_RULES };
  return {
    agent: { model: name ?? demoModel(paceMs), teammateModel: "inherit" },
    options: {
      builtInOnly: true,
      team: { mode: "on", size: 3 },
      isolation: "none",
      permissions: { ...grants, deny: ["WebFetch", "WebSearch"] },
    },
  };
}
