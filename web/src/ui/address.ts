import { useLocation, useSearchParams } from "wouter";
import { withQuery } from "../api/client.ts";

/** A parameter of the page's address, and a function that gives the address with another value for it. */
export function useParameter(name: string): [string | null, (value: string | null) => string] {
  const [path] = useLocation();
  const [parameters] = useSearchParams();
  return [parameters.get(name), (value) => withQuery(path, { ...Object.fromEntries(parameters), [name]: value })];
}
