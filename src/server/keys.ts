import { createHash, randomBytes, randomUUID } from "node:crypto";
import { mapPage, pageFrom, placeBefore } from "./paging.ts";
import { type Key, type KeyInput, KeyRole, type NewKey } from "./schemas/access.ts";
import type { Page, PageQuery } from "./schemas/common.ts";
import type { ServerDatabase, ServerTables } from "./tables.ts";

type Kind = ServerTables["api_keys"]["kind"];

/** Whoever sent a request. */
export type Caller = Key & { kind: Kind };

const KINDS: Record<Kind, { prefix: string; lastsMs?: number }> = {
  api: { prefix: "tlk" },
  link: { prefix: "tll", lastsMs: 15 * 60_000 },
  console: { prefix: "tlc", lastsMs: 7 * 86_400_000 },
};

const SHOWN = ["id", "name", "role", "prefix", "created_at", "expires_at", "revoked_at"] as const;

export function hasRole({ role }: Pick<Key, "role">, least: KeyRole): boolean {
  return KeyRole.options.indexOf(role) >= KeyRole.options.indexOf(least);
}

/** Bearer keys. Only their hashes are stored; 256 random bits need no slow one. */
export class Keys {
  readonly #db: ServerDatabase;

  constructor(db: ServerDatabase) {
    this.#db = db;
  }

  async create({ name, role }: KeyInput, kind: Kind = "api"): Promise<NewKey> {
    const { prefix, lastsMs } = KINDS[kind];
    const secret = `${prefix}_${randomBytes(32).toString("base64url")}`;
    const row = await this.#db
      .insertInto("api_keys")
      .values({
        id: randomUUID(),
        hash: hashOf(secret),
        kind,
        name,
        role,
        prefix: secret.slice(0, 10),
        created_at: new Date().toISOString(),
        expires_at: lastsMs ? new Date(Date.now() + lastsMs).toISOString() : null,
      })
      .returning(SHOWN)
      .executeTakeFirstOrThrow();
    return { ...row, key: secret };
  }

  /** An Admin key, if no key was ever made. */
  async createFirst(): Promise<NewKey | undefined> {
    const any = await this.#db.selectFrom("api_keys").select("id").limit(1).executeTakeFirst();
    return any ? undefined : this.create({ name: "First admin", role: "admin" });
  }

  async callerWith(secret: string): Promise<Caller | undefined> {
    const caller = await this.#db
      .selectFrom("api_keys")
      .select([...SHOWN, "kind"])
      .where("hash", "=", hashOf(secret))
      .executeTakeFirst();
    return caller && isValid(caller) ? caller : undefined;
  }

  async find(id: string): Promise<Key | undefined> {
    return this.#db.selectFrom("api_keys").select(SHOWN).where("id", "=", id).executeTakeFirst();
  }

  async list(query: PageQuery): Promise<Page<Key>> {
    const rows = await this.#db
      .selectFrom("api_keys")
      .select([...SHOWN, "key"])
      .where("kind", "!=", "link")
      .where("key", "<", placeBefore(query))
      .orderBy("key", "desc")
      .limit(query.limit + 1)
      .execute();
    return mapPage(
      pageFrom(rows, query.limit, ({ key }) => key),
      ({ key: _, ...shown }) => shown,
    );
  }

  /** Says whether this call was the one that revoked it. */
  async revoke(id: string): Promise<boolean> {
    const { numUpdatedRows } = await this.#db
      .updateTable("api_keys")
      .set({ revoked_at: new Date().toISOString() })
      .where("id", "=", id)
      .where("revoked_at", "is", null)
      .executeTakeFirstOrThrow();
    return numUpdatedRows > 0;
  }
}

export function isValid({ revoked_at, expires_at }: Key): boolean {
  return revoked_at === null && (expires_at === null || Date.parse(expires_at) > Date.now());
}

function hashOf(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}
