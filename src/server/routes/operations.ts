import { z } from "@hono/zod-openapi";
import { sql } from "kysely";
import { ApiError } from "../api-error.ts";
import { type Route, route } from "../route.ts";

export const OPERATION_ROUTES: Route[] = [
  route(
    {
      id: "getHealth",
      summary: "Whether the server can reach its store",
      method: "get",
      path: "/health",
      role: "anyone",
      response: z.object({ status: z.literal("ok") }),
    },
    async ({ api }) => {
      await sql`select 1`.execute(api.store.db).catch(() => {
        throw new ApiError("unavailable", "The store cannot be reached.");
      });
      return { status: "ok" as const };
    },
  ),
  route(
    {
      id: "getMetrics",
      summary: "Prometheus metrics",
      method: "get",
      path: "/metrics",
      role: "user",
      media: "text/plain",
    },
    async ({ api: { metrics } }) =>
      new Response(await metrics.registry.metrics(), { headers: { "content-type": metrics.registry.contentType } }),
  ),
  route(
    {
      id: "getOpenApi",
      summary: "This document",
      method: "get",
      path: "/openapi.json",
      role: "user",
      response: z.looseObject({}),
    },
    async ({ api }) => ({ ...api.describe() }),
  ),
];
