import { z } from "@hono/zod-openapi";
import type { Api } from "../api.ts";
import { missing } from "../api-error.ts";
import { pageWithin } from "../paging.ts";
import { type Route, route } from "../route.ts";
import { Vault, VaultChange, VaultInput } from "../schemas/access.ts";
import { id, PageQuery, pageOf } from "../schemas/common.ts";
import { mayUse } from "../vaults.ts";

const one = { path: "/vaults/{id}", params: z.object({ id }) };

export const VAULT_ROUTES: Route[] = [
  route(
    {
      id: "listVaults",
      summary: "List the vaults that the key may use",
      method: "get",
      path: "/vaults",
      role: "developer",
      query: PageQuery,
      response: pageOf(Vault),
    },
    async ({ api, caller, query }) => pageWithin(await api.vaults.list(), query, (vault) => mayUse(caller, vault)),
  ),
  route(
    {
      id: "createVault",
      summary: "Create a vault",
      method: "post",
      path: "/vaults",
      role: "admin",
      body: VaultInput,
      status: 201,
      response: Vault,
    },
    async ({ api, body }) => {
      await checkKeys(api, body.key_ids);
      return api.vaults.create(body);
    },
  ),
  route(
    {
      ...one,
      id: "getVault",
      summary: "Read a vault, without its secrets' values",
      method: "get",
      role: "developer",
      response: Vault,
    },
    async ({ api, caller, params }) => {
      const vault = await api.vaults.get(params.id);
      return mayUse(caller, vault) ? vault : missing(`vault ${params.id}`);
    },
  ),
  route(
    {
      ...one,
      id: "updateVault",
      summary: "Change a vault's name, keys or secrets",
      method: "patch",
      role: "admin",
      body: VaultChange,
      response: Vault,
    },
    async ({ api, params, body }) => {
      await checkKeys(api, body.key_ids);
      return api.vaults.change(params.id, body);
    },
  ),
  route(
    { ...one, id: "deleteVault", summary: "Delete a vault", method: "delete", role: "admin" },
    async ({ api, params }) => {
      await api.vaults.delete((await api.vaults.get(params.id)).id);
    },
  ),
];

async function checkKeys({ keys }: Api, ids: string[] = []): Promise<void> {
  for (const [at, key] of ids.entries()) if (!(await keys.find(key))) missing(`key ${key}`, `key_ids.${at}`);
}
