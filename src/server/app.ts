import { type Context, Hono } from "hono";
import { routePath } from "hono/route";
import { secureHeaders } from "hono/secure-headers";
import type { ZodType } from "zod";
import { UsageError } from "../core/usage-error.ts";
import { StoreError } from "../store/store-error.ts";
import { type Api, BASE_PATH } from "./api.ts";
import { ApiError, missing } from "./api-error.ts";
import { consoleFiles } from "./console-files.ts";
import { type Caller, hasRole } from "./keys.ts";
import { SERVER_LIMITS } from "./limits.ts";
import { statusOf } from "./openapi.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./routes/all.ts";

type Env = { Variables: { caller: Caller } };

/** Nothing that the API gives is a page, whatever a browser makes of its content. */
const API_HEADERS = { "content-security-policy": "default-src 'none'; sandbox", "cache-control": "no-store" };

/** The server as a function from request to response. `webRoot` holds the built console. */
export function createApp(api: Api, webRoot: string): Hono<Env> {
  const app = new Hono<Env>();
  app.use(secureHeaders({ strictTransportSecurity: false, xFrameOptions: "DENY" }));
  app.use(async (context, next) => {
    const started = performance.now();
    await next();
    const ms = performance.now() - started;
    const { method, path } = context.req;
    const { status } = context.res;
    api.metrics.requests.observe({ method, route: routePath(context), status }, ms / 1000);
    const level = method === "GET" && status < 400 ? "debug" : "info";
    api.log[level]({ method, path, status, ms: Math.round(ms), key: context.get("caller")?.id }, "request");
  });
  app.use(`${BASE_PATH}/*`, async (context, next) => {
    await next();
    for (const [name, value] of Object.entries(API_HEADERS)) context.res.headers.set(name, value);
  });

  for (const route of ROUTES) mount(app, api, route, BASE_PATH);
  // Probes and scrapers look at the root.
  for (const route of ROUTES.filter(({ path }) => path === "/health" || path === "/metrics"))
    mount(app, api, route, "");
  app.all("/managed-agents/*", async (context) => {
    await authenticate(api, context, "user");
    missing(`route ${context.req.method} ${context.req.path}`);
  });
  app.route("/", consoleFiles(webRoot));
  app.notFound((context) => refusal(context, new ApiError("not_found", `There is no page ${context.req.path}.`)));
  app.onError((error, context) => refusal(context, asApiError(api, error)));
  return app;
}

function mount(app: Hono<Env>, api: Api, route: Route, base: string): void {
  app.on(route.method, base + route.path.replace(/\{(\w+)\}/g, ":$1"), async (context) => {
    if (route.role !== "anyone") await authenticate(api, context, route.role);
    const { req } = context;
    const path = route.params?.safeParse(req.param());
    if (path?.error) missing(req.path.slice(base.length + 1));
    if (route.headers) {
      const names = Object.keys(route.headers.shape);
      parsed(route.headers, Object.fromEntries(names.map((name) => [name, req.header(name)])));
    }
    const query = route.query && parsed(route.query, req.query());
    const rawBody = route.body ? await textOf(req.raw, route.bodyBytes ?? SERVER_LIMITS.bodyBytes) : "";
    const body = route.body && parsed(route.body, jsonIn(rawBody));

    const caller = context.get("caller");
    const result = await route.handle({ api, caller, params: path?.data, query, body, rawBody, context });
    if (result instanceof Response) return result;
    const status = statusOf(route);
    return status === 204 ? context.body(null, status) : context.json(result, status);
  });
}

async function authenticate(api: Api, context: Context<Env>, role: Exclude<Route["role"], "anyone">): Promise<void> {
  const [, secret] = /^Bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "") ?? [];
  if (!secret) throw new ApiError("unauthorized", "Send a key, as in Authorization: Bearer <key>.");
  const caller = await api.keys.callerWith(secret);
  if (!caller || (caller.kind === "link") !== (role === "link")) {
    const why =
      role === "link" ? "That link has been used or has expired." : "That key is unknown, revoked or expired.";
    throw new ApiError("unauthorized", why);
  }
  context.set("caller", caller);
  if (role !== "link" && !hasRole(caller, role))
    throw new ApiError("forbidden", `This needs the ${role} role, and the key's is ${caller.role}.`);
}

/** Hono's own limit copies a chunked request, which fails unless its adapter may replace the global `Request`. */
async function textOf({ body, headers }: Request, maxBytes: number): Promise<string> {
  const check = (bytes: number): void => {
    if (bytes > maxBytes) throw new ApiError("too_large", `The body is over the limit of ${maxBytes / 2 ** 20} MiB.`);
  };
  check(Number(headers.get("content-length")));
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of body?.values({ preventCancel: true }) ?? []) {
    bytes += piece.length;
    check(bytes);
    pieces.push(piece);
  }
  return Buffer.concat(pieces).toString();
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text || "{}");
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw new ApiError("invalid_request", "The body is not valid JSON.");
  }
}

function parsed<Value>(schema: ZodType<Value>, input: unknown): Value {
  const result = schema.safeParse(input, { error: (issue) => (issue.input === undefined ? "is required" : undefined) });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const unknown = issue?.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
  const cause = issue?.code === "invalid_key" ? issue.issues[0] : issue;
  const field = [...(issue?.path ?? []), ...unknown].join(".").slice(0, 300);
  throw new ApiError(
    "invalid_request",
    unknown.length ? "is not a known field" : String(cause?.message),
    field || undefined,
  );
}

function asApiError({ log }: Api, error: Error): ApiError {
  if (error instanceof ApiError) return error;
  // The request was valid, so what the engine refuses is at odds with the session's state.
  if (error instanceof UsageError) return new ApiError("conflict", error.message);
  log.error({ err: error }, "request failed");
  if (error instanceof StoreError) return new ApiError("unavailable", "The store cannot be reached. Try again.");
  return new ApiError("internal", "The server failed. Its log says why.");
}

function refusal(context: Context, { code, message, field, status }: ApiError): Response {
  if (status === 401) context.header("www-authenticate", "Bearer");
  if (status === 429 || status === 503) context.header("retry-after", "5");
  return context.json({ code, message, ...(field && { details: { field } }) }, status);
}
