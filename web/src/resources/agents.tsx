import { Bot } from "lucide-react";
import type { ReactNode } from "react";
import type { Agent } from "../api/shapes.ts";
import { TEAM_MODES } from "../sessions/team-fields.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { AgentFields } from "./agent-fields.tsx";
import { DefinitionList, DefinitionPage, type Kind } from "./definitions.tsx";

const AGENT: Kind<Agent> = {
  noun: "agent",
  about: "Instructions, a model and tools. Any agent can lead a team of its own copies.",
  icon: Bot,
  facts: {
    Model: ({ model }) => model ?? "Server default",
    "Works as a team": ({ multiagent }) => TEAM_MODES[multiagent.team.mode],
  },
  Fields: AgentFields,
  read,
};

export function AgentsPage(): ReactNode {
  return <DefinitionList kind={AGENT} />;
}

export function AgentPage(place: { id: string; tab?: string }): ReactNode {
  return <DefinitionPage kind={AGENT} {...place} />;
}

function read(values: FormValues, agent?: Agent): object {
  return {
    name: values.text("name"),
    description: values.text("description"),
    system: values.raw("system"),
    model: values.optional("model"),
    teammate_model: values.optional("teammate_model"),
    base_url: values.optional("base_url"),
    tools: values.checked("every_tool") ? null : values.lines("tools"),
    disallowed_tools: values.lines("disallowed_tools"),
    skills: values.json("skills"),
    mcp_servers: values.json("mcp_servers"),
    hooks: values.json("hooks"),
    permissions: {
      mode: values.text("permissions.mode"),
      allow: values.lines("permissions.allow"),
      ask: values.lines("permissions.ask"),
      deny: values.lines("permissions.deny"),
      directories: values.lines("permissions.directories"),
    },
    multiagent: {
      team: { mode: values.text("multiagent.team.mode") },
      max_concurrent_threads: values.number("multiagent.max_concurrent_threads"),
      agents: values
        .all("multiagent.agents")
        .map((id) => agent?.multiagent.agents.find((pinned) => pinned.id === id) ?? { id }),
      plan_approval: values.text("multiagent.plan_approval"),
      isolation: values.text("multiagent.isolation"),
    },
    budget: { ...agent?.budget, usd: values.number("budget.usd") },
    vault_ids: values.all("vault_ids"),
  };
}
