import { z } from "@hono/zod-openapi";
import { id, mapOf, name, plain, time, variableName } from "./common.ts";

/** Each role can do all that those before it can. */
export const KeyRole = z.enum(["user", "developer", "admin"]);
export type KeyRole = z.infer<typeof KeyRole>;

export const KeyInput = z.strictObject({ name, role: KeyRole }).openapi("KeyInput");
export type KeyInput = z.infer<typeof KeyInput>;

export const Key = z
  .object({
    id,
    name: z.string(),
    role: KeyRole,
    prefix: z.string().describe("The key's first characters, to recognise it by."),
    created_at: time,
    expires_at: time.nullable(),
    revoked_at: time.nullable(),
  })
  .openapi("Key");
export type Key = z.infer<typeof Key>;

export const NewKey = z.object({ ...Key.shape, key: z.string().describe("Shown only this once.") }).openapi("NewKey");
export type NewKey = z.infer<typeof NewKey>;

export const Me = z
  .object({
    ...Key.shape,
    server: z.object({ local: z.boolean(), sandbox: z.boolean(), model: z.string().nullable() }),
  })
  .openapi("Me");
export type Me = z.infer<typeof Me>;

// Redacting a shorter value would garble every transcript.
const secret = plain(16_000).min(6);
const keyIds = z.array(id).max(1000).describe("The Developer keys that may use it. Admins always may.");

export const VaultInput = z
  .strictObject({ name, key_ids: keyIds.default([]), secrets: mapOf(variableName, secret, 100).default({}) })
  .openapi("VaultInput");
export type VaultInput = z.input<typeof VaultInput>;

export const VaultChange = z
  .strictObject({
    name,
    key_ids: keyIds,
    secrets: mapOf(variableName, secret.nullable(), 100).describe("null removes a secret. Those left out stay."),
  })
  .partial()
  .openapi("VaultChange");
export type VaultChange = z.infer<typeof VaultChange>;

export const Vault = z
  .object({
    id,
    name: z.string(),
    key_ids: keyIds,
    secret_names: z.array(z.string()),
    created_at: time,
    updated_at: time,
  })
  .openapi("Vault");
export type Vault = z.infer<typeof Vault>;
