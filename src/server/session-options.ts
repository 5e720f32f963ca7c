import type { Budget as RunBudget } from "../core/config.ts";
import type { Role } from "../core/role.ts";
import { UsageError } from "../core/usage-error.ts";
import { Agent } from "../sdk/agent.ts";
import type { SessionOptions } from "../sdk/options.ts";
import type { Session } from "../sdk/session.ts";
import type { Backend } from "./backend.ts";
import type { Plan } from "./launches.ts";
import type { AgentDefinition } from "./schemas/agents.ts";
import type { Budget } from "./schemas/common.ts";

/** Everything that a plan and its vaults give to each run of a session. */
export async function optionsOf(backend: Backend, plan: Plan, workspace: string): Promise<SessionOptions> {
  const { agent, roster, environment } = plan;
  const { network } = environment;
  const agents = [agent, ...roster];
  const servers = agents.flatMap(({ mcp_servers }) => Object.entries(mcp_servers));
  const { mode, allow, ask, deny, directories } = agent.permissions;
  const granted = [
    ...(network.enabled ? ["WebFetch", "WebSearch"] : []),
    ...(network.enabled && network.shell ? ["Network"] : []),
    ...servers.map(([name]) => `mcp__${name}`),
  ];
  return {
    ...backend.where,
    hosted: true,
    // Snapshots start git many times, and a folder that the server made holds nothing to go back to.
    undoable: environment.workspace.type === "folder",
    providers: plan.providers,
    confirm: "wait",
    permissions: {
      mode,
      directories,
      allow: mode === "ask" ? allow : [...allow, ...granted],
      ask,
      deny: network.enabled ? deny : [...deny, "Network", "WebFetch", "WebSearch"],
    },
    network: { allowsPrivate: (host) => network.private_hosts.includes(host) },
    variables: environment.variables,
    secrets: await backend.vaults.secretsOf(plan.vaultIds),
    define: {
      roles: [{ ...roleOf(agent), hidden: true }, ...roster.map(memberRoleOf)],
      skills: agents.flatMap(({ skills }) => skills.map((skill) => ({ ...skill, directory: workspace }))),
      mcpServers: Object.fromEntries(servers.map(([name, server]) => [name, { ...server, shared: false }])),
      hooks: agents.flatMap(({ hooks }) =>
        hooks.map(({ timeout_seconds, ...hook }) => ({ ...hook, timeoutSeconds: timeout_seconds })),
      ),
    },
  };
}

/** A stored tree as a `Session`: with its plan, or as the command line would resume it. */
export async function reopen(backend: Backend, id: string, more: SessionOptions = {}): Promise<Session> {
  const [plan, tree] = await Promise.all([backend.launches.planOf(id), backend.store.catalogue.tree(id)]);
  if (!tree) throw new UsageError(`There is no session ${id}.`);
  const options: SessionOptions =
    plan && tree.cwd
      ? await optionsOf(backend, plan, tree.cwd)
      : { ...backend.where, trust: "recorded", confirm: "wait" };
  return new Agent().session(undefined, { ...options, ...more, sessionId: id });
}

export function runBudgetOf({ calls_per_assignment, ...rest }: Budget = {}): Partial<RunBudget> {
  return { ...rest, callsPerAssignment: calls_per_assignment };
}

export function shownBudgetOf({ callsPerAssignment, ...rest }: RunBudget): Budget {
  return { ...rest, calls_per_assignment: callsPerAssignment };
}

function roleOf({ name, description, system, tools, disallowed_tools, mcp_servers }: AgentDefinition): Role {
  const mcpServers = Object.keys(mcp_servers);
  return { name, description, prompt: system, source: "code", tools, disallowedTools: disallowed_tools, mcpServers };
}

/** The leader's permissions bind the whole tree. A member's own can only narrow them. */
function memberRoleOf(member: AgentDefinition): Role {
  const { mode, ask, deny } = member.permissions;
  return {
    ...roleOf(member),
    model: member.model,
    permissionMode: mode,
    permissions: { ask, deny, defaultDecision: "allow" },
    confirmationInheritance: "inherit_parent",
  };
}
