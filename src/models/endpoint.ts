import type { Address } from "../core/config.ts";
import type { EndpointSettings } from "../definitions/settings.ts";
import { expandVariables } from "../definitions/variables.ts";
import { ModelError } from "./model.ts";
import {
  type Env,
  isBuiltIn,
  keyVariablesOf,
  PROVIDERS,
  type ProtocolName,
  urlInEnv,
  urlProblem,
} from "./providers.ts";

/** Where a provider's requests go, and with which credentials. */
export interface Endpoint {
  protocol: ProtocolName;
  url: string;
  key?: string;
  /** The variable that holds the key, or should. */
  keyVariable?: string;
  headers: Record<string, string>;
  /** It is on this machine or its network, where a request may queue for long and that is no fault. */
  local: boolean;
  /** Whatever must not appear in a message. */
  secrets: string[];
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

const PRIVATE_NETWORK =
  /^((10\.\d+|192\.168|172\.(1[6-9]|2\d|3[01]))\.\d+\.\d+|\[f[cd].*|[\w-]+|.*\.(local|lan|internal))$/;

export function isLoopback(url: string): boolean {
  return LOOPBACK.test(new URL(url).hostname);
}

export function resolveEndpoint(
  provider: string,
  settings: EndpointSettings | undefined,
  address: Address | undefined,
  env: Env,
): Endpoint {
  const builtIn = isBuiltIn(provider) ? provider : undefined;
  if (!builtIn && !settings) {
    throw new ModelError(
      "setup",
      `There is no provider "${provider}". Use one of ${Object.keys(PROVIDERS).join(", ")}, or add it to "endpoints" in settings.`,
    );
  }
  const protocol = settings?.protocol ?? builtIn ?? "openai-compatible";
  const secrets: string[] = [];
  const lookUp = (variable: string): string | undefined => {
    const value = env[variable] || undefined;
    if (value) secrets.push(value);
    return value;
  };
  const unset = (variable: string): Error =>
    new ModelError("setup", `The endpoint "${provider}" needs ${variable}, which is not set.`);
  const expand = (text: string): string => expandVariables(text, lookUp, unset);

  const url =
    (address?.pinned ? address.url : undefined) ??
    (builtIn && urlInEnv(builtIn, env)) ??
    address?.url ??
    (settings?.baseUrl === undefined ? PROVIDERS[protocol].url : expand(settings.baseUrl));
  if (url === undefined) {
    throw new ModelError(
      "setup",
      `"${provider}" has no address. Give --base-url, or the endpoint's "baseUrl" in settings.`,
    );
  }
  const problem = urlProblem(url);
  if (problem) throw new ModelError("setup", `The base URL of "${provider}" ${problem}.`);

  const headers = Object.fromEntries(
    Object.entries(settings?.headers ?? {}).map(([name, text]) => [name, expand(text)]),
  );
  const variables = keyVariablesOf(provider, settings);
  const keyVariable = variables.find((variable) => env[variable]?.trim()) ?? variables[0];
  const key = (keyVariable && env[keyVariable]?.trim()) || undefined;
  const needsKey = settings?.apiKeyEnv || (builtIn && PROVIDERS[builtIn].defaultModel && !settings?.headers);
  if (needsKey && !key) throw new ModelError("setup", `"${provider}" needs an API key. Set ${keyVariable}.`);
  if (key && /[^ -~]/.test(key)) {
    throw new ModelError(
      "setup",
      `${keyVariable} holds a line break or another character that no key has. Set it again.`,
    );
  }
  secrets.push(...Object.values(headers), key ?? "");

  const local = isLoopback(url) || PRIVATE_NETWORK.test(new URL(url).hostname);
  return { protocol, url: url.replace(/\/+$/, ""), key, keyVariable, headers, local, secrets };
}
