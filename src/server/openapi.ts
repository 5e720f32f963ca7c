import { OpenAPIHono, type RouteConfig, z } from "@hono/zod-openapi";
import { BASE_PATH } from "./api.ts";
import type { Route } from "./route.ts";
import { ErrorBody } from "./schemas/common.ts";

const WHO: Record<Route["role"], string> = {
  anyone: "Needs no key.",
  link: "Takes the code of a sign-in link as its bearer token.",
  user: "Needs any key.",
  developer: "Needs the Developer or Admin role.",
  admin: "Needs the Admin role.",
};

export function statusOf({ status, response, media }: Route): 200 | 201 | 202 | 204 {
  return status ?? (response || media ? 200 : 204);
}

export function openApiDocument(routes: Route[]): object {
  const described = new OpenAPIHono();
  described.openAPIRegistry.registerComponent("securitySchemes", "key", { type: "http", scheme: "bearer" });
  for (const route of routes) described.openAPIRegistry.registerPath(operationOf(route));
  return described.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Teamloom", version: "1" },
    servers: [{ url: BASE_PATH }],
  });
}

function operationOf(route: Route): RouteConfig {
  const { id, summary, method, path, role, params, query, headers, body, response, media } = route;
  const content = {
    ...(response && { "application/json": { schema: response } }),
    ...(media && { [media]: { schema: z.string().openapi({ format: "binary" }) } }),
  };
  return {
    operationId: id,
    summary,
    description: WHO[role],
    method,
    path,
    tags: [path.split("/")[1] ?? ""],
    security: role === "anyone" ? [] : [{ key: [] }],
    request: {
      params,
      query,
      headers,
      body: body && { required: true, content: { "application/json": { schema: body } } },
    },
    responses: {
      [statusOf(route)]: { description: summary, ...((response || media) && { content }) },
      default: { description: "A refusal or a fault", content: { "application/json": { schema: ErrorBody } } },
    },
  };
}
