import type { ErrorBody, Page } from "./shapes.ts";
import { storedKey } from "./stored.ts";

/** A refusal by the server, or with status 0 no answer at all. `field` is the path of the input at fault. */
export class ApiError extends Error {
  readonly status: number;
  readonly field?: string;

  constructor(status: number, message: string, field?: string) {
    super(message);
    this.status = status;
    this.field = field;
  }
}

/** Whether the same request may work later. */
export function isPassing(error: unknown): boolean {
  return !(error instanceof ApiError) || error.status === 0 || error.status === 429 || error.status >= 500;
}

interface Call {
  method?: "POST" | "PUT" | "PATCH" | "DELETE";
  body?: unknown;
  headers?: Record<string, string>;
  key?: string | null;
  signal?: AbortSignal;
}

/** Calls the API and gives only a good response. A stored key that is refused is forgotten, which signs the user out. */
export async function request(
  path: string,
  { body, headers, key = storedKey.get(), ...init }: Call = {},
): Promise<Response> {
  const response = await fetch(`/managed-agents/v1${path}`, {
    ...init,
    headers: { authorization: `Bearer ${key}`, ...(body ? { "content-type": "application/json" } : {}), ...headers },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new ApiError(0, "The server cannot be reached.");
  });
  if (response.ok) return response;
  if (response.status === 401 && key === storedKey.get()) storedKey.set(null);
  const problem: Partial<ErrorBody> = await response.json().catch(() => ({}));
  throw new ApiError(
    response.status,
    problem.message ?? `The server answered ${response.status}.`,
    problem.details?.field,
  );
}

export async function api<Result>(path: string, call?: Call): Promise<Result> {
  const response = await request(path, call);
  return response.status === 204 ? (undefined as Result) : response.json();
}

/** Adds to a path the parameters that have a value. */
export function withQuery(path: string, query: Record<string, string | number | null | undefined>): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value == null ? [] : [[name, String(value)]]));
  return pairs.length ? `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(pairs)}` : path;
}

export async function everyPage<Item>(path: string): Promise<Item[]> {
  const items: Item[] = [];
  let token: string | null = null;
  do {
    const page: Page<Item> = await api(withQuery(path, { limit: 1000, page_token: token }));
    items.push(...page.data);
    token = page.next_page_token;
  } while (token);
  return items;
}
