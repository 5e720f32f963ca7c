import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { EndpointSettings, ModelSettings } from "../definitions/settings.ts";
import { attempt, type Streamed } from "./attempt.ts";
import { type Backoff, withRetries } from "./backoff.ts";
import { Draft } from "./draft.ts";
import type { Endpoint } from "./endpoint.ts";
import { BrokenStream, judge, refusedPart } from "./failure.ts";
import type { CallOptions, Model, ToolSpec } from "./model.ts";
import { type Listing, usageOf, wasteOf } from "./prices.ts";
import { type Dialect, Prompter } from "./prompt.ts";
import type { Protocol, Tuning } from "./protocols.ts";
import { splitName } from "./providers.ts";
import { settle } from "./reply.ts";

const OUTAGE_SECONDS = 1800;

/** A reasoning model may think for minutes without a word. A local one is slower, and holds back a call until it is whole. */
const IDLE_SECONDS = { hosted: 300, local: 900 };

/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 30;

const SEARCH_PROMPT = "Search the web for the user's query. Report briefly what you find, with the URL of each source.";

/** What a `Model` is made of. */
export interface Makings {
  name: string;
  client: Pick<LanguageModelV3, "doStream"> & { specificationVersion: Dialect["version"] };
  /** Absent for a host program's object from a provider that we do not know. */
  protocol?: Protocol;
  /** Absent for a host program's object. */
  endpoint?: Endpoint;
  backoff: Backoff;
  listing: Listing;
  settings: ModelSettings & EndpointSettings;
}

export function assemble(makings: Makings): Model {
  const { name, protocol, listing, settings } = makings;
  const { provider, id } = splitName(name);
  const wanted = settings.contextWindow ?? listing.window ?? protocol?.window ?? 128_000;
  const window = Math.min(wanted, listing.longest ?? wanted);
  const replyRoom = settings.maxOutputTokens ?? Math.min(protocol?.replyRoom ?? 16_384, Math.floor(window / 3));
  const dialect = dialectOf(makings);
  const prompter = new Prompter(dialect);
  const send = sender(makings);

  const searchWith =
    (search: Tuning): Model["search"] =>
    async (query, options) => {
      const request = { system: SEARCH_PROMPT, tools: [], history: [{ role: "user" as const, text: query }] };
      const prompt = new Prompter({ ...dialect, cacheMarks: false }).prompt(request.system, request.history);
      const streamed = await send({ prompt, ...protocol?.tune({ id, window, replyRoom }), ...search }, options);
      const answer = streamed.draft.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
      const sources = [...streamed.draft.sources].map(([url, title]) => `- ${title && `${title}: `}${url}`);
      const text = sources.length > 0 ? `${answer}\n\nSources:\n${sources.join("\n")}` : answer;
      return { text, usage: usageOf(streamed, listing) };
    };

  return {
    name,
    inputLimit: window - Math.min(replyRoom, Math.floor(window / 2)),
    takesImages: dialect.images !== "none",
    priced: listing.cost !== undefined,
    async reply(request, options) {
      const { system, history, tools, effort, cacheKey } = request;
      const tuning = {
        tools: tools.length > 0 ? tools.map((tool) => functionTool(tool, makings)) : undefined,
        maxOutputTokens: settings.maxOutputTokens,
        ...protocol?.tune({ id, effort, cacheKey, window, replyRoom }),
      };
      const ask = (): Promise<Streamed> =>
        send({ prompt: prompter.prompt(system, history), ...tuning }, options).catch((error) => {
          const refused = refusedPart(error);
          if (refused && prompter.leaveOut(refused, history)) return ask();
          throw error;
        });
      const streamed = await ask();
      return { ...settle(streamed, request), usage: usageOf(streamed, listing) };
    },
    // Other vendors that speak a protocol do not have its owner's search.
    ...(protocol?.search && makings.endpoint?.protocol === provider && { search: searchWith(protocol.search) }),
  };
}

function dialectOf({ name, client, protocol, listing, settings }: Makings): Dialect {
  const { provider, id } = splitName(name);
  // A router has text-only models too, and one image would make such a history unusable.
  const sees = provider === "openrouter" ? /claude|gemini|gpt-(4o|4\.1|[5-9])/.test(id) : !protocol?.openModels;
  const inResult = client.specificationVersion === "v3" && (protocol?.imagesInResults || provider === "scripted");
  return {
    name,
    version: client.specificationVersion,
    images: (settings.images ?? listing.images ?? sees) ? (inResult ? "in_result" : "after_result") : "none",
    replayReasoning: settings.replayReasoning ?? true,
    cacheMarks: /claude/.test(id) || (settings.protocol ?? provider) === "anthropic",
    joinsUsers: protocol?.openModels ?? false,
    mistral: /m[ai]\w*stral|devstral|codestral|mixtral|pixtral/i.test(name),
  };
}

function functionTool(
  { name, description, schema }: ToolSpec,
  { endpoint, settings }: Makings,
): LanguageModelV3FunctionTool {
  // OpenAI's Responses API is strict unless told otherwise, and then the model fills in every optional field.
  const strict = (endpoint?.protocol ?? settings.protocol) === "openai" ? false : undefined;
  return { type: "function", name, description, inputSchema: schema, strict };
}

/** Sends requests to one model, behind its retries. */
function sender(makings: Makings): (request: LanguageModelV3CallOptions, options: CallOptions) => Promise<Streamed> {
  const { name, client, protocol, endpoint, backoff, listing, settings } = makings;
  const queues = endpoint?.local || (settings.protocol ?? splitName(name).provider) === "ollama";
  const milliseconds = (seconds: number): number => Math.min(seconds * 1000, MAX_TIMER_MS);
  const idleMs = milliseconds(settings.idleTimeoutSeconds ?? IDLE_SECONDS[queues ? "local" : "hosted"]);
  const outageMs = milliseconds(settings.outageSeconds ?? OUTAGE_SECONDS);
  let reached = false;
  const judgeError = (error: unknown): ReturnType<typeof judge> => {
    reached ||=
      error instanceof BrokenStream || (error instanceof Error && "statusCode" in error && Boolean(error.statusCode));
    return judge(error, { name, endpoint, reached });
  };
  return async (request, options) => {
    const { signal, onProgress, onWaste } = options;
    const once = async (): Promise<Streamed> => {
      const draft = new Draft(onProgress);
      try {
        return await attempt(client, request, { idleMs, queues, sawEnd: protocol?.sawEnd }, draft, signal);
      } catch (error) {
        // A fault that the provider reports before any output is free. Silence may have been paid thinking.
        const billed = draft.size > 0 || (error instanceof BrokenStream && !error.cause);
        if (billed && !signal.aborted) onWaste?.(wasteOf(request, draft.size, listing));
        throw error;
      }
    };
    const streamed = await withRetries(once, { backoff, outageMs, judge: judgeError }, options);
    reached = true;
    return streamed;
  };
}
