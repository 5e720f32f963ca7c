import { z } from "@hono/zod-openapi";
import { probeSandbox } from "../../workspace/sandbox.ts";
import { ApiError, missing } from "../api-error.ts";
import { type Route, route } from "../route.ts";
import { Key, KeyInput, Me, NewKey } from "../schemas/access.ts";
import { id, PageQuery, pageOf } from "../schemas/common.ts";

export const KEY_ROUTES: Route[] = [
  route(
    {
      id: "getMe",
      summary: "The key that asks, and what this server can do",
      method: "get",
      path: "/me",
      role: "user",
      response: Me,
    },
    async ({ api: { local, env, model = null }, caller: { kind: _, ...key } }) => ({
      ...key,
      server: { local, model, sandbox: !("unavailable" in (await probeSandbox(env))) },
    }),
  ),
  route(
    {
      id: "signIn",
      summary: "Exchange a sign-in link's code for a key that expires",
      method: "post",
      path: "/sign-in",
      role: "link",
      response: NewKey,
    },
    async ({ api: { keys }, caller }) => {
      if (!(await keys.revoke(caller.id))) throw new ApiError("unauthorized", "That link has been used.");
      return keys.create(caller, "console");
    },
  ),
  route(
    {
      id: "signOut",
      summary: "Revoke the key that asks, if it came from a sign-in link",
      method: "post",
      path: "/sign-out",
      role: "user",
    },
    async ({ api, caller }) => {
      if (caller.kind === "console") await api.keys.revoke(caller.id);
    },
  ),
  route(
    {
      id: "listKeys",
      summary: "List keys",
      method: "get",
      path: "/keys",
      role: "admin",
      query: PageQuery,
      response: pageOf(Key),
    },
    ({ api, query }) => api.keys.list(query),
  ),
  route(
    {
      id: "createKey",
      summary: "Create a key",
      method: "post",
      path: "/keys",
      role: "admin",
      body: KeyInput,
      status: 201,
      response: NewKey,
    },
    ({ api, body }) => api.keys.create(body),
  ),
  route(
    {
      id: "revokeKey",
      summary: "Revoke a key",
      method: "delete",
      path: "/keys/{id}",
      role: "admin",
      params: z.object({ id }),
    },
    async ({ api: { keys }, params }) => {
      if (!(await keys.find(params.id))) missing(`key ${params.id}`);
      await keys.revoke(params.id);
    },
  ),
];
