import { z } from "zod";
import { oneLine } from "../../core/clip.ts";
import { Refusal } from "../../core/refusal.ts";
import { UsageError } from "../../core/usage-error.ts";
import type { Settings } from "../../definitions/settings.ts";
import type { Search } from "../web-search.ts";
import { download } from "./download.ts";

type ServiceSettings = NonNullable<Settings["webSearch"]>;

interface Hit {
  title: string;
  url: string;
  content?: string | null;
}

interface Service {
  url?: string;
  apiKeyEnv?: string;
  path: string;
  request(
    query: string,
    key?: string,
  ): { params?: Record<string, string>; headers: Record<string, string>; body?: string };
  answer: z.ZodType<Hit[]>;
}

const HITS = 8;
const link = z.object({ title: z.string(), url: z.string() });
const results = z
  .object({ results: z.array(link.extend({ content: z.string().nullish() })) })
  .transform((answer) => answer.results);
const bearer = (key?: string): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {});

const SERVICES: Record<ServiceSettings["type"], Service> = {
  searxng: {
    path: "/search",
    request: (q, key) => ({ params: { q, format: "json" }, headers: bearer(key) }),
    answer: results,
  },
  brave: {
    url: "https://api.search.brave.com",
    apiKeyEnv: "BRAVE_API_KEY",
    path: "/res/v1/web/search",
    request: (q, key = "") => ({
      params: { q, count: String(HITS), text_decorations: "false" },
      headers: { "x-subscription-token": key },
    }),
    answer: z
      .object({ web: z.object({ results: z.array(link.extend({ description: z.string().nullish() })) }).nullish() })
      .transform(({ web }) => (web?.results ?? []).map((hit) => ({ ...hit, content: hit.description }))),
  },
  tavily: {
    url: "https://api.tavily.com",
    apiKeyEnv: "TAVILY_API_KEY",
    path: "/search",
    request: (query, key) => ({
      headers: { ...bearer(key), "content-type": "application/json" },
      body: JSON.stringify({ query, max_results: HITS }),
    }),
    answer: results,
  },
};

/** The search service that settings name, if any. Throws a `UsageError` when its address or key is missing. */
export function searchService(settings: Settings["webSearch"], env: NodeJS.ProcessEnv): Search | undefined {
  if (!settings) return undefined;
  const service = SERVICES[settings.type];
  const { type, url: base = service.url ?? "", apiKeyEnv = service.apiKeyEnv } = settings;
  if (!URL.canParse(base)) throw new UsageError(`Set webSearch.url to the full address of your ${type} service.`);
  const key = apiKeyEnv && env[apiKeyEnv]?.trim();
  if (apiKeyEnv && !key) throw new UsageError(`Web search through ${type} needs a key: set ${apiKeyEnv}.`);

  return async (query, signal = new AbortController().signal) => {
    const { params = {}, headers, body } = service.request(query, key);
    const url = new URL(base);
    const path = url.pathname.replace(/\/$/, "");
    url.pathname = path.endsWith(service.path) ? path : path + service.path;
    for (const [name, value] of Object.entries(params)) url.searchParams.set(name, value);

    const init = { method: body ? "POST" : "GET", headers: { accept: "application/json", ...headers }, body };
    const answer = await download(url, init, { signal, env });
    const { ok, status } = answer.response;
    const text = answer.body.toString();
    const hits = ok ? hitsIn(text, service) : undefined;
    if (hits) return hits.slice(0, HITS).map(describe).join("\n\n") || "No results.";

    const said = oneLine(key ? text.replaceAll(key, "[key]") : text, 300);
    const hint = type === "searxng" && status === 403 ? " Its settings.yml must list json under search.formats." : "";
    throw new Refusal(`The ${type} service gave no search results (HTTP ${status}): ${said}${hint}`);
  };
}

function hitsIn(text: string, service: Service): Hit[] | undefined {
  try {
    return service.answer.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function describe({ title, url, content }: Hit): string {
  return `${oneLine(title, 200)}\n${url}\n${oneLine(content ?? "", 600)}`.trim();
}
