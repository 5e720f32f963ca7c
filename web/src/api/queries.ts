import { QueryClient, type QueryFilters, type UseQueryResult, useQuery } from "@tanstack/react-query";
import { api, everyPage, isPassing } from "./client.ts";

// The server is often on this machine, so what the browser thinks of the network says nothing.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && isPassing(error) },
    mutations: { networkMode: "always" },
  },
});

export function useOne<Item>(path: string, enabled = true): UseQueryResult<Item> {
  return useQuery({ queryKey: [path], queryFn: () => api<Item>(path), enabled });
}

export function useAll<Item>(path: string, enabled = true): UseQueryResult<Item[]> {
  return useQuery({ queryKey: [path], queryFn: () => everyPage<Item>(path), enabled });
}

/** Reads again whatever is on screen from paths that start with `prefix`. */
export async function refresh(prefix = ""): Promise<void> {
  const matching: QueryFilters = { predicate: ({ queryKey }) => String(queryKey[0]).startsWith(prefix) };
  // A first read that is under way cannot be replaced, and may be older than the change, so it has to end first.
  await queries.refetchQueries({ ...matching, fetchStatus: "fetching" }, { cancelRefetch: false });
  await queries.invalidateQueries(matching);
}
