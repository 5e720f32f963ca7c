import { z } from "@hono/zod-openapi";
import { isFolder } from "../../definitions/paths.ts";
import { isWithin, realPathOf } from "../../workspace/paths.ts";
import type { Api } from "../api.ts";
import { ApiError } from "../api-error.ts";
import { type Caller, hasRole } from "../keys.ts";
import type { Resources } from "../resources.ts";
import { type Route, route } from "../route.ts";
import { Agent, AgentDefinition } from "../schemas/agents.ts";
import { id, PageQuery, pageOf, position, Versioned } from "../schemas/common.ts";
import { Environment, EnvironmentDefinition } from "../schemas/environments.ts";

interface Kind<Definition extends object> {
  noun: "Agent" | "Environment";
  definition: z.ZodObject & z.ZodType<Definition>;
  saved: z.ZodType<Definition & Versioned>;
  resourcesIn(api: Api): Resources<Definition>;
  /** Refuses what a schema cannot see, and gives the definition as it is to be saved. */
  settle(api: Api, definition: Definition, caller: Caller): Promise<Definition>;
}

export const RESOURCE_ROUTES: Route[] = [
  ...routesOf({
    noun: "Agent",
    definition: AgentDefinition,
    saved: Agent,
    resourcesIn: (api) => api.agents,
    settle: settleAgent,
  }),
  ...routesOf({
    noun: "Environment",
    definition: EnvironmentDefinition,
    saved: Environment,
    resourcesIn: (api) => api.environments,
    settle: settleEnvironment,
  }),
];

function routesOf<Definition extends object>({
  noun,
  definition,
  saved,
  resourcesIn,
  settle,
}: Kind<Definition>): Route[] {
  const word = noun.toLowerCase();
  const path = `/${word}s`;
  const one = { path: `${path}/{id}`, params: z.object({ id }) };
  const page = { method: "get", role: "user", query: PageQuery, response: pageOf(saved) } as const;
  // What a read gave can be changed and sent back whole.
  const update = z.strictObject({ ...Versioned.partial().shape, ...definition.shape }).openapi(`${noun}Update`);

  async function save(
    api: Api,
    caller: Caller,
    given: Definition,
    previous?: Versioned,
  ): Promise<Definition & Versioned> {
    const resources = resourcesIn(api);
    // Were a Developer to set it early, it would open whatever an Admin adds later.
    const opening = "open_to_developers" in given && given.open_to_developers ? ["open_to_developers"] : [];
    requireAdminFor([...resources.of.hostFieldsOf(given), ...(previous?.host_fields ?? []), ...opening], caller);
    return resources.save(await settle(api, given, caller), caller.role, previous);
  }

  return [
    route({ ...page, id: `list${noun}s`, summary: `List ${word}s`, path }, ({ api, query }) =>
      resourcesIn(api).list(query),
    ),
    route(
      {
        id: `create${noun}`,
        summary: `Create an ${word}`,
        method: "post",
        path,
        role: "developer",
        body: definition,
        status: 201,
        response: saved,
      },
      ({ api, caller, body }) => save(api, caller, body as Definition),
    ),
    route(
      {
        ...one,
        id: `get${noun}`,
        summary: `Read an ${word}`,
        method: "get",
        role: "user",
        query: z.object({ version: position.optional() }),
        response: saved,
      },
      ({ api, params, query }) => resourcesIn(api).get(params.id, query.version),
    ),
    route(
      {
        ...one,
        ...page,
        id: `list${noun}Versions`,
        summary: `List an ${word}'s versions`,
        path: `${one.path}/versions`,
      },
      ({ api, params, query }) => resourcesIn(api).versions(params.id, query),
    ),
    route(
      {
        ...one,
        id: `update${noun}`,
        summary: `Save a new version of an ${word}`,
        method: "put",
        role: "developer",
        body: update,
        response: saved,
      },
      async ({ api, caller, params, body }) => {
        const latest = await resourcesIn(api).get(params.id);
        const given = Object.fromEntries(Object.entries(body).filter(([key]) => key in definition.shape));
        if ((body.version ?? latest.version) !== latest.version)
          throw new ApiError("conflict", `the ${word} is at version ${latest.version} by now.`, "version");
        return save(api, caller, given as Definition, latest);
      },
    ),
    route(
      {
        ...one,
        id: `delete${noun}`,
        summary: `Delete an ${word}. Its sessions keep their copy`,
        method: "delete",
        role: "developer",
      },
      async ({ api, caller, params }) => {
        requireAdminFor((await resourcesIn(api).get(params.id)).host_fields, caller);
        await resourcesIn(api).delete(params.id);
      },
    ),
  ];
}

function requireAdminFor([field]: string[], caller: Caller): void {
  if (field && !hasRole(caller, "admin"))
    throw new ApiError("forbidden", "reaches the host, so it needs the admin role.", field);
}

async function settleAgent({ agents, vaults }: Api, agent: AgentDefinition, caller: Caller): Promise<AgentDefinition> {
  if (agent.open_to_developers && agent.permissions.mode === "bypassPermissions")
    throw new ApiError("invalid_request", "would give Developers the whole host in this mode.", "open_to_developers");
  // Otherwise the next Admin to start it would hand the vault to instructions and MCP servers of the caller's choice.
  for (const [at, vault] of agent.vault_ids.entries()) await vaults.requireUse(caller, vault, `vault_ids.${at}`);
  const pinned = agent.multiagent.agents.map(async (entry, at) => {
    const { version } = await agents.get(entry.id, entry.version, `multiagent.agents.${at}`);
    return { ...entry, version };
  });
  return { ...agent, multiagent: { ...agent.multiagent, agents: await Promise.all(pinned) } };
}

async function settleEnvironment(
  { stateHome }: Api,
  environment: EnvironmentDefinition,
): Promise<EnvironmentDefinition> {
  const { workspace, network } = environment;
  if (workspace.type === "git" && new URL(workspace.url).protocol !== "file:" && !network.enabled)
    throw new ApiError("invalid_request", "must be true for a repository to be cloned.", "network.enabled");
  if (workspace.type !== "folder") return environment;
  if (!isFolder(workspace.path))
    throw new ApiError("invalid_request", "is not a folder on the server.", "workspace.path");
  if (isWithin(realPathOf(workspace.path), realPathOf(stateHome)))
    throw new ApiError("invalid_request", "lies in Teamloom's own state.", "workspace.path");
  return environment;
}
