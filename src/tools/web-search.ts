import { z } from "zod";
import { defineTool, type ToolContext } from "./tool.ts";

export type Search = (query: string, signal?: AbortSignal) => Promise<string>;

export interface WebSearchContext extends ToolContext {
  search: Search;
}

export const webSearch = defineTool({
  name: "web_search",
  description: "Search the web. Gives sources with their URLs.",
  input: z.object({ query: z.string().trim().min(1).max(2000) }),
  effect: "reads",
  access: () => [{ kind: "search" }],
  run: async ({ query }, { search, signal }: WebSearchContext) => ({ text: await search(query, signal) }),
});
