import { sameName } from "../core/role.ts";
import { UsageError } from "../core/usage-error.ts";
import { Agent as Leader } from "../sdk/agent.ts";
import { turn } from "../workspace/turns.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import { type Caller, hasRole } from "./keys.ts";
import type { Idempotency, LaunchSummary, Plan } from "./launches.ts";
import { SERVER_LIMITS } from "./limits.ts";
import { providersFor } from "./providers.ts";
import type { Agent } from "./schemas/agents.ts";
import type { Environment } from "./schemas/environments.ts";
import type { Session, SessionRequest } from "./schemas/sessions.ts";
import { redactText } from "./secret-filter.ts";
import { optionsOf, runBudgetOf } from "./session-options.ts";
import { makeWorkspace, removeWorkspace } from "./workspaces.ts";

/** Stores a session as queued and gives its id, or the id that the same request got before. */
export async function launch(
  api: Api,
  caller: Caller,
  request: SessionRequest,
  idempotency: Idempotency,
): Promise<string> {
  await turn();
  const earlier = await replayed(api, idempotency);
  if (earlier) return earlier;
  const [queued] = await api.launches.count("queued");
  if (queued && queued.count >= SERVER_LIMITS.queuedSessions)
    throw new ApiError("too_many", `${queued.count} sessions are queued already. Try again later.`);

  const plan = await planOf(api, caller, request);
  const workspace = await makeWorkspace(api, plan.environment);
  const { id, metadata } = await enqueue(api, plan, workspace, request).catch(async (error) => {
    await removeWorkspace(api, plan.environment, workspace);
    throw error instanceof UsageError ? new ApiError("invalid_request", error.message) : error;
  });

  const summary: LaunchSummary = {
    agent: frozen(plan.agent),
    environment: frozen(plan.environment),
    vault_ids: plan.vaultIds,
    metadata,
    created_by: caller.id,
    adminOnly: [plan.agent, ...plan.roster, plan.environment].some(isAdminOnly),
  };
  if (await api.launches.add(id, { ...idempotency, summary, plan, files: request.files })) {
    await api.dispatcher.enqueue(id);
    return id;
  }
  // A repeat got there first. Nothing runs a tree that has no record, so this one has done nothing.
  await api.sessions.delete(id);
  await removeWorkspace(api, plan.environment, workspace);
  return launch(api, caller, request, idempotency);
}

async function replayed({ launches }: Api, { key, requestHash }: Idempotency): Promise<string | undefined> {
  const earlier = key === undefined ? undefined : await launches.startedWith(key);
  if (earlier && earlier.request_hash !== requestHash)
    throw new ApiError("idempotency_conflict", "was already used with another body.", "Idempotency-Key");
  return earlier?.id;
}

async function planOf(api: Api, caller: Caller, request: SessionRequest): Promise<Plan> {
  const { agents, environments, vaults } = api;
  const agent = await agents.get(request.agent_id, request.agent_version, "agent_id");
  const roster = await Promise.all(
    agent.multiagent.agents.map(({ id, version }) => agents.get(id, version, "agent_id")),
  );
  const environment = await environments.get(request.environment_id, request.environment_version, "environment_id");
  if (!hasRole(caller, "admin")) {
    for (const one of [agent, ...roster].filter(({ host_fields }) => host_fields.length))
      refuseIfAdminOnly(one, await agents.get(one.id), "agent_id");
    refuseIfAdminOnly(environment, await environments.get(environment.id), "environment_id");
  }
  checkFit([agent, ...roster], environment);
  const providers = providersFor(api, agent, roster);

  const vaultIds = request.vault_ids ?? agent.vault_ids;
  for (const id of vaultIds) await vaults.requireUse(caller, id, "vault_ids");
  const setupByAdmin = (await environments.savedBy(environment)) === "admin";
  return { agent, roster, environment, setupByAdmin, providers, vaultIds };
}

function isAdminOnly({ host_fields, open_to_developers }: Agent | Environment): boolean {
  return host_fields.length > 0 && !open_to_developers;
}

/** An Admin who closes one to Developers closes its earlier versions too. */
function refuseIfAdminOnly<One extends Agent | Environment>(one: One, latest: One, field: string): void {
  if (!isAdminOnly({ ...one, open_to_developers: one.open_to_developers && latest.open_to_developers })) return;
  const why = `"${one.name}" reaches the host through ${one.host_fields.join(", ")}`;
  throw new ApiError("forbidden", `${why}. An Admin can start it, or set its open_to_developers.`, field);
}

/** Agents and MCP servers are known by their names within a session, so one name must mean one thing. */
function checkFit(agents: Agent[], environment: Environment): void {
  const servers = new Map<string, string>();
  for (const [at, { name, mcp_servers }] of agents.entries()) {
    if (agents.slice(0, at).some((other) => sameName(other.name, name)))
      throw new ApiError("invalid_request", `it and its roster have two agents called "${name}".`, "agent_id");
    for (const [key, server] of Object.entries(mcp_servers)) {
      if (server.type !== "stdio" && !environment.network.enabled)
        throw new ApiError(
          "invalid_request",
          `its network is off, which the MCP server "${key}" needs.`,
          "environment_id",
        );
      if ((servers.get(key) ?? JSON.stringify(server)) !== JSON.stringify(server))
        throw new ApiError("invalid_request", `it and its roster have two MCP servers called "${key}".`, "agent_id");
      servers.set(key, JSON.stringify(server));
    }
  }
}

async function enqueue(
  api: Api,
  plan: Plan,
  workspace: string,
  request: SessionRequest,
): Promise<Pick<Session, "id" | "metadata">> {
  await turn();
  const { agent } = plan;
  const { team, max_concurrent_threads, plan_approval, isolation } = agent.multiagent;
  const options = await optionsOf(api, plan, workspace);
  const redact = (text: string): string => redactText(options.secrets ?? {}, text);
  const session = leaderOf(api, agent).session(workspace, {
    ...options,
    team: { mode: team.mode, size: max_concurrent_threads, ...request.team },
    budget: runBudgetOf({ ...agent.budget, ...request.budget }),
    planApproval: plan_approval,
    isolation,
  });
  // The session's title comes from the message, and is not an event.
  await session.enqueue(redact(request.message)).finally(() => session.close());
  const metadata = Object.entries(request.metadata).map(([key, value]) => [key, redact(value)]);
  return { id: session.id, metadata: Object.fromEntries(metadata) };
}

/** The server's base URL belongs to the provider of the server's model. */
function leaderOf(api: Api, { name, model = api.model, teammate_model, base_url }: Agent): Leader {
  const sameProvider = model?.split("/")[0] === api.model?.split("/")[0];
  const baseUrl = base_url ?? (sameProvider ? api.baseUrl : undefined);
  // The engine would give the address to the teammates, and send the leader's key to its provider's usual one.
  const [leaders, teammates] = [model, teammate_model].map((one) => one?.startsWith("openai-compatible/"));
  if (baseUrl && !base_url && teammates && !leaders)
    throw new ApiError("invalid_request", "its openai-compatible teammate_model needs a base_url.", "agent_id");
  return new Leader({ role: name, model, teammateModel: teammate_model, baseUrl });
}

function frozen({ id, version, name }: Agent | Environment): Session["agent"] {
  return { id, version, name };
}
