import { oneLine } from "../core/clip.ts";
import type { RunConfig } from "../core/config.ts";
import { UsageError } from "../core/usage-error.ts";
import type { Settings } from "../definitions/settings.ts";
import { type Env, isBuiltIn, keyVariablesOf, PROVIDERS, splitName, urlInEnv, urlProblem } from "./providers.ts";

const FULL_NAME = /^[\w.-]+\/[!-~]{1,256}$/;

const CLAUDE_FAMILIES = new Map([
  ["sonnet", `anthropic/${PROVIDERS.anthropic.defaultModel}`],
  ["opus", "anthropic/claude-opus-5-5"],
  ["haiku", "anthropic/claude-haiku-5-5"],
  ["fable", "anthropic/claude-fable-5-1"],
]);

interface Wishes {
  model?: string;
  teammateModel?: string;
  baseUrl?: string;
  /** The addresses of the run that is being resumed. */
  remembered?: RunConfig["addresses"];
  settings: Pick<Settings, "model" | "teammateModel" | "endpoints" | "aliases">;
  env: Env;
}

export interface ModelChoice {
  model: string;
  teammateModel?: string;
  addresses: RunConfig["addresses"];
  /** Where the leader's model came from, such as `from settings`. */
  why: string;
}

/** The models of a run and where they are reached: as asked for, else from settings, else by the key that is set. */
export function chooseModel(wishes: Wishes): ModelChoice {
  const { settings } = wishes;
  const { name, why } = leaderChoice(wishes);
  const model = fullName(name, settings);
  const teammate = wishes.teammateModel ?? settings.teammateModel;
  const teammateModel = teammate === undefined || teammate === "inherit" ? undefined : fullName(teammate, settings);

  const addresses = { ...wishes.remembered };
  for (const provider of Object.keys(PROVIDERS).filter(isBuiltIn)) {
    const url = urlInEnv(provider, wishes.env);
    // A faulty variable is reported if its provider is ever used.
    if (url && !urlProblem(url) && !addresses[provider]?.pinned) addresses[provider] = { url, pinned: false };
  }
  if (wishes.baseUrl !== undefined) {
    const problem = urlProblem(wishes.baseUrl);
    if (problem) throw new UsageError(`The base URL ${problem}.`);
    const owner = teammateModel?.startsWith("openai-compatible/") ? teammateModel : model;
    addresses[splitName(owner).provider] = { url: wishes.baseUrl, pinned: true };
  }
  return { model, ...(teammateModel && { teammateModel }), addresses, why };
}

/** The model that a role file or a spawn request means. A `note` tells the user of a substitute. */
export function resolveModel(
  name: string | undefined,
  leaderModel: string,
  settings: Pick<Settings, "aliases">,
): { name: string; note?: string } {
  const wanted = name?.trim();
  if (!wanted || wanted.toLowerCase() === "inherit") return { name: leaderModel };
  const resolved =
    namedModel(wanted, settings) ?? (leaderModel.startsWith("anthropic/") ? claudeModel(wanted) : undefined);
  if (resolved) return { name: resolved };
  return {
    name: leaderModel,
    note: `The model "${oneLine(wanted, 80)}" runs as ${leaderModel}. To use another, add it to "aliases" in settings.`,
  };
}

/** Each provider that takes a key, with the variable that holds it, or else the one to set. */
export function providerKeys(
  settings: Pick<Settings, "endpoints">,
  env: Env,
): { provider: string; variable: string; isSet: boolean }[] {
  return Object.keys({ ...PROVIDERS, ...settings.endpoints }).flatMap((provider) => {
    const variables = keyVariablesOf(provider, settings.endpoints[provider]);
    const found = variables.find((variable) => env[variable]?.trim());
    const variable = found ?? variables[0];
    return variable ? [{ provider, variable, isSet: found !== undefined }] : [];
  });
}

function leaderChoice({ model, settings, env }: Wishes): { name: string; why: string } {
  if (model !== undefined) return { name: model, why: "as requested" };
  if (settings.model !== undefined) return { name: settings.model, why: "from settings" };
  const missing: string[] = [];
  for (const { provider, variable, isSet } of providerKeys(settings, env)) {
    const id = isBuiltIn(provider) && PROVIDERS[provider].defaultModel;
    if (!id) continue;
    if (isSet) return { name: `${provider}/${id}`, why: `the default, since ${variable} is set` };
    missing.push(variable);
  }
  throw new UsageError(
    [
      "No model is chosen and no API key is set. Do one of these:",
      `  - Set one of ${missing.join(", ")}.`,
      "  - Use a model in Ollama: --model ollama/<name>",
      "  - Use another server: --model openai-compatible/<name> --base-url <url>",
      "  - Watch a scripted team, which needs no key: teamloom demo",
    ].join("\n"),
  );
}

function fullName(name: string, settings: Pick<Settings, "aliases">): string {
  const full = namedModel(name.trim(), settings) ?? claudeModel(name.trim());
  if (full && FULL_NAME.test(full)) return full;
  throw new UsageError(
    `"${oneLine(full ?? name, 80)}" is not a model name. Write provider/id, such as ${CLAUDE_FAMILIES.get("sonnet")}. The providers are ${Object.keys(PROVIDERS).join(", ")} and the endpoints in settings.`,
  );
}

/** A full name, or what settings make of a short one. An alias for a Claude family covers every id in it. */
function namedModel(name: string, { aliases }: Pick<Settings, "aliases">): string | undefined {
  const alias = (key: string | undefined): string | undefined =>
    Object.entries(aliases).find(([short]) => short.toLowerCase() === key?.toLowerCase())?.[1];
  return alias(name) ?? (FULL_NAME.test(name) ? name : alias(familyOf(name)));
}

function claudeModel(name: string): string | undefined {
  return /^claude-[a-z\d-]+$/.test(name) ? `anthropic/${name}` : CLAUDE_FAMILIES.get(familyOf(name) ?? "");
}

function familyOf(name: string): string | undefined {
  const words = name.toLowerCase().split(/[^a-z]+/);
  return words.find((word) => CLAUDE_FAMILIES.has(word));
}
