import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { PriceOptions } from "@pydantic/genai-prices";
import { noUsage, type Usage } from "../core/usage.ts";
import type { ModelSettings } from "../definitions/settings.ts";
import type { Streamed } from "./attempt.ts";
import type { Finish } from "./protocols.ts";

type Tokens = Pick<Usage, "inputTokens" | "outputTokens" | "cacheReadTokens" | "cacheWriteTokens">;

/** What is known about a model's price and size. */
export interface Listing {
  cost?(tokens: Tokens, searches: number): number | undefined;
  free?: boolean;
  window?: number;
  /** The server gives no larger window, whatever is asked for. */
  longest?: number;
  images?: boolean;
}

export const FREE: Listing = { cost: () => 0, free: true };

export function listingAt({
  input,
  output,
  cacheRead = input,
  cacheWrite = input,
}: NonNullable<ModelSettings["price"]>): Listing {
  return {
    free: input + output + cacheRead + cacheWrite === 0,
    cost: (tokens) =>
      (tokens.inputTokens * input +
        tokens.outputTokens * output +
        tokens.cacheReadTokens * cacheRead +
        tokens.cacheWriteTokens * cacheWrite) /
      1e6,
  };
}

/** Looks a model up in the offline catalogue, at the first of the sellers that has it. */
export async function catalogueListing(id: string, sellers: PriceOptions[]): Promise<Listing> {
  if (sellers.length === 0) return {};
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  for (const seller of sellers) {
    const provider = findProvider(seller);
    const found = provider && calcPrice({}, id, { providerId: provider.id });
    if (!found) continue;
    const cost: Listing["cost"] = (tokens, searches) =>
      calcPrice(
        {
          input_tokens: tokens.inputTokens + tokens.cacheReadTokens + tokens.cacheWriteTokens,
          cache_read_tokens: tokens.cacheReadTokens,
          cache_write_tokens: tokens.cacheWriteTokens,
          output_tokens: tokens.outputTokens,
          web_searches: searches,
        },
        id,
        { providerId: provider.id },
      )?.total_price;
    // An entry without figures is not known to be free.
    return { window: found.model.context_window, ...(Object.keys(found.model_price).length > 0 && { cost }) };
  }
  return {};
}

/** What one call consumed. Its cost is unknown if the price is, or if the server counted no tokens. */
export function usageOf({ draft, finish }: Streamed, listing: Listing): Usage {
  const { inputTokens: input, outputTokens: output } = finish.usage;
  const cacheReadTokens = count(input.cacheRead);
  const cacheWriteTokens = count(input.cacheWrite);
  const tokens = {
    inputTokens: count(input.total === undefined ? input.noCache : input.total - cacheReadTokens - cacheWriteTokens),
    outputTokens: count(output.total),
    cacheReadTokens,
    cacheWriteTokens,
  };
  const counted = listing.free || Object.values(tokens).some((amount) => amount > 0);
  // Gemini's search shows only in its sources.
  const searches = draft.searches || Math.min(1, draft.sources.size);
  const cost = billed(finish) ?? (counted ? listing.cost?.(tokens, searches) : undefined);
  return { calls: 1, ...tokens, costUsd: cost ?? 0, unpricedCalls: cost === undefined ? 1 : 0 };
}

/** An attempt that broke off reports nothing, yet is billed. This reckons it from its size, as if nothing was cached. */
export function wasteOf({ prompt, tools }: LanguageModelV3CallOptions, streamed: number, listing: Listing): Usage {
  const sent = JSON.stringify([prompt, tools], (key, value) => (key === "data" ? undefined : value)).length;
  const usage = { ...noUsage(), inputTokens: Math.ceil(sent / 4), outputTokens: Math.ceil(streamed / 4) };
  return { ...usage, costUsd: listing.cost?.(usage, 0) ?? 0 };
}

/** OpenRouter says what it charged. With the user's own vendor key that is only its fee. */
function billed({ providerMetadata, usage }: Finish): number | undefined {
  const { cost, costDetails } = (providerMetadata?.openrouter?.usage ?? {}) as {
    cost?: number;
    costDetails?: { upstreamInferenceCost?: number };
  };
  return cost === undefined
    ? undefined
    : count(cost) + (usage.raw?.is_byok ? count(costDetails?.upstreamInferenceCost) : 0);
}

function count(reported: number | undefined): number {
  return reported !== undefined && Number.isFinite(reported) ? Math.max(0, reported) : 0;
}
