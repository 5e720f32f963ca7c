import type { EndpointSettings } from "../definitions/settings.ts";

export type Env = Readonly<Record<string, string | undefined>>;

export type ProtocolName = NonNullable<EndpointSettings["protocol"]>;

interface Provider {
  /** The first one that is set counts. */
  keyVariables: string[];
  urlVariable: string;
  url?: string;
  /** Only providers that need a key have one, since the key is what selects it. */
  defaultModel?: string;
}

/** The built-in providers, in the order in which a default is looked for. Each speaks the protocol of its name. */
export const PROVIDERS: Record<ProtocolName, Provider> = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    urlVariable: "ANTHROPIC_BASE_URL",
    url: "https://api.anthropic.com/v1",
    defaultModel: "claude-sonnet-5-5",
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    urlVariable: "OPENAI_BASE_URL",
    url: "https://api.openai.com/v1",
    defaultModel: "gpt-6.1-sol",
  },
  google: {
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
    urlVariable: "GOOGLE_GEMINI_BASE_URL",
    url: "https://generativelanguage.googleapis.com/v1beta",
    defaultModel: "gemini-3.8-flash",
  },
  openrouter: {
    keyVariables: ["OPENROUTER_API_KEY"],
    urlVariable: "OPENROUTER_BASE_URL",
    url: "https://openrouter.ai/api/v1",
    defaultModel: "anthropic/claude-sonnet-5.5",
  },
  ollama: { keyVariables: ["OLLAMA_API_KEY"], urlVariable: "OLLAMA_HOST", url: "http://127.0.0.1:11434" },
  "openai-compatible": { keyVariables: ["OPENAI_COMPATIBLE_API_KEY"], urlVariable: "OPENAI_COMPATIBLE_BASE_URL" },
};

export function isBuiltIn(provider: string): provider is ProtocolName {
  return Object.hasOwn(PROVIDERS, provider);
}

/** The halves of `provider/id`. The id may hold further slashes. */
export function splitName(name: string): { provider: string; id: string } {
  const [provider = "", ...rest] = name.split("/");
  return { provider, id: rest.join("/") };
}

/** The variables that may hold a provider's key. A named endpoint never gets a built-in provider's key unasked. */
export function keyVariablesOf(provider: string, settings: EndpointSettings | undefined): string[] {
  if (settings?.apiKeyEnv) return [settings.apiKeyEnv];
  return isBuiltIn(provider) ? PROVIDERS[provider].keyVariables : [];
}

/** The address in a provider's own variable. `OLLAMA_HOST` may leave out the scheme and the port. */
export function urlInEnv(provider: ProtocolName, env: Env): string | undefined {
  const url = env[PROVIDERS[provider].urlVariable]?.trim();
  if (!url) return undefined;
  if (provider !== "ollama" || url.includes("://")) return url;
  const [, host, port = ":11434", path = ""] = /^(.*?)(:\d+)?(\/.*)?$/s.exec(url) ?? [];
  return `http://${host || "127.0.0.1"}${port}${path}`;
}

/** What is wrong with a base URL, in words that do not repeat it: it may hold a secret. */
export function urlProblem(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return "must be an http:// or https:// URL";
  if (url.username || url.password || url.search || url.hash) {
    return "must not hold a user, a password or a query. Give credentials as a key, or as `headers` of the endpoint in settings";
  }
  return undefined;
}
