import { loadProject } from "../definitions/project.ts";
import { isBuiltIn, PROVIDERS, splitName, urlInEnv } from "../models/providers.ts";
import type { Api } from "./api.ts";
import { ApiError } from "./api-error.ts";
import type { Backend } from "./backend.ts";
import type { Agent } from "./schemas/agents.ts";

/**
 * The providers that agents may name unless `--providers` lists them. Each needs a key or an address from the
 * operator, but for Ollama, which would answer on its usual port: it counts only if the operator has named it.
 */
export async function offeredProviders({ env, stateHome, userHome }: Backend, model?: string): Promise<string[]> {
  const { settings } = await loadProject({ cwd: null, stateHome, userHome, hosted: true, trust: "none" });
  const named = [model, settings.model, settings.teammateModel, ...Object.values(settings.aliases)];
  const builtIn = Object.keys(PROVIDERS)
    .filter(isBuiltIn)
    .filter((provider) => provider !== "ollama" || urlInEnv(provider, env));
  return [...new Set([...builtIn, ...Object.keys(settings.endpoints), ...providersOf(named)])];
}

/** The providers of one session. The engine holds it to them, since a leader or a repository can name models too. */
export function providersFor(api: Api, agent: Agent, roster: Agent[]): string[] {
  const own = [agent.model, agent.teammate_model];
  // Only an Admin gives an agent an address.
  const providers = [...new Set([...api.providers, ...providersOf(agent.base_url ? own : [])])];
  const refused = providersOf([...own, ...roster.map(({ model }) => model)]).find((one) => !providers.includes(one));
  if (!refused) return providers;
  const why = `it names a model of "${refused}", and this server offers ${providers.join(", ")}.`;
  throw new ApiError("invalid_request", why, "agent_id");
}

function providersOf(models: (string | undefined)[]): string[] {
  return models.flatMap((model) => (model?.includes("/") ? splitName(model).provider : []));
}
