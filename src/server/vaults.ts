import { randomUUID } from "node:crypto";
import { ApiError, missing } from "./api-error.ts";
import { hasRole } from "./keys.ts";
import type { Key, Vault, VaultChange } from "./schemas/access.ts";
import type { Seal } from "./seal.ts";
import type { ServerDatabase } from "./tables.ts";

const MAX_SECRETS = 100;

export function mayUse(key: Key, vault: Vault): boolean {
  return hasRole(key, "admin") || vault.key_ids.includes(key.id);
}

/** Named secrets, sealed at rest. Only `secretsOf` gives their values, and no route calls it to show them. */
export class Vaults {
  readonly #db: ServerDatabase;
  readonly #seal: Seal;

  constructor(db: ServerDatabase, seal: Seal) {
    this.#db = db;
    this.#seal = seal;
  }

  /** Those of `ids` that exist, or all of them, oldest first. */
  async list(ids?: string[]): Promise<Vault[]> {
    if (ids?.length === 0) return [];
    let vaults = this.#db.selectFrom("vaults").selectAll().orderBy("key");
    let secrets = this.#db.selectFrom("vault_secrets").select(["vault", "name"]).orderBy("name");
    if (ids) [vaults, secrets] = [vaults.where("id", "in", ids), secrets.where("vault", "in", ids)];
    const names = await secrets.execute();
    return (await vaults.execute()).map(({ key: _, key_ids, ...vault }) => ({
      ...vault,
      key_ids: JSON.parse(key_ids),
      secret_names: names.filter((secret) => secret.vault === vault.id).map(({ name }) => name),
    }));
  }

  async get(id: string, field?: string): Promise<Vault> {
    return (await this.list([id]))[0] ?? missing(`vault ${id}`, field);
  }

  async requireUse(key: Key, id: string, field: string): Promise<void> {
    if (!mayUse(key, await this.get(id, field)))
      throw new ApiError("forbidden", `the vault ${id} does not name this key.`, field);
  }

  async create({ name, key_ids, secrets }: Required<VaultChange>): Promise<Vault> {
    const [id, now] = [randomUUID(), new Date().toISOString()];
    await this.#db.transaction().execute(async (tx) => {
      const row = { id, name, key_ids: JSON.stringify(key_ids), created_at: now, updated_at: now };
      await tx.insertInto("vaults").values(row).execute();
      await this.#write(tx, id, secrets);
    });
    return this.get(id);
  }

  async change(id: string, { name, key_ids, secrets = {} }: VaultChange): Promise<Vault> {
    await this.#db.transaction().execute(async (tx) => {
      const row = { name, key_ids: key_ids && JSON.stringify(key_ids), updated_at: new Date().toISOString() };
      const found = await tx.updateTable("vaults").set(row).where("id", "=", id).returning("id").executeTakeFirst();
      if (found) await this.#write(tx, id, secrets);
    });
    return this.get(id);
  }

  async delete(id: string): Promise<void> {
    await this.#db.deleteFrom("vaults").where("id", "=", id).execute();
  }

  /** What these vaults hold now. Of two secrets with one name, the later vault's wins. */
  async secretsOf(ids: string[]): Promise<Record<string, string>> {
    if (!ids.length) return {};
    const rows = await this.#db.selectFrom("vault_secrets").selectAll().where("vault", "in", ids).execute();
    rows.sort((a, b) => ids.indexOf(a.vault) - ids.indexOf(b.vault));
    return Object.fromEntries(
      rows.map(({ vault, name, sealed }) => [name, this.#seal.open(sealed, `${vault}/${name}`)]),
    );
  }

  async #write(tx: ServerDatabase, vault: string, secrets: Record<string, string | null>): Promise<void> {
    for (const [name, value] of Object.entries(secrets)) {
      await tx.deleteFrom("vault_secrets").where("vault", "=", vault).where("name", "=", name).execute();
      if (value === null) continue;
      const sealed = this.#seal.close(value, `${vault}/${name}`);
      await tx.insertInto("vault_secrets").values({ vault, name, sealed }).execute();
    }
    const held = await tx.selectFrom("vault_secrets").select("name").where("vault", "=", vault).execute();
    if (held.length > MAX_SECRETS) throw new ApiError("invalid_request", `a vault holds ${MAX_SECRETS}.`, "secrets");
  }
}
