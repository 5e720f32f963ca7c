import type { Context } from "hono";
import type { ZodObject, ZodType, z } from "zod";
import type { Api } from "./api.ts";
import type { Caller } from "./keys.ts";
import type { KeyRole } from "./schemas/access.ts";

interface Spec<Params extends ZodObject, Query extends ZodObject, Body, Result> {
  /** The OpenAPI `operationId`. */
  id: string;
  summary: string;
  method: "get" | "post" | "put" | "patch" | "delete";
  path: string;
  /** The least role that may call it. `link` takes only the code of a sign-in link. */
  role: KeyRole | "link" | "anyone";
  params?: Params;
  query?: Query;
  headers?: ZodObject;
  body?: ZodType<Body>;
  bodyBytes?: number;
  /** Default: 200, or 204 with neither `response` nor `media`. */
  status?: 201 | 202;
  response?: ZodType<Result>;
  /** The type of a response that is not JSON. */
  media?: string;
}

interface Call<Params, Query, Body> {
  api: Api;
  caller: Caller;
  params: Params;
  query: Query;
  body: Body;
  rawBody: string;
  context: Context;
}

/** One operation. Its checks, its validation and its place in the OpenAPI document all come from this. */
export interface Route extends Spec<ZodObject, ZodObject, unknown, unknown> {
  handle(call: Call<unknown, unknown, unknown>): Promise<unknown>;
}

export function route<Params extends ZodObject, Query extends ZodObject, Body, Result = void>(
  spec: Spec<Params, Query, Body, Result>,
  handle: (call: Call<z.output<Params>, z.output<Query>, Body>) => Promise<NoInfer<Result> | Response>,
): Route {
  return { ...spec, handle };
}
