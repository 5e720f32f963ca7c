import type { Expression, Generated, Kysely } from "kysely";

/** The tables as the latest migration leaves them. Payloads are JSON in text columns, and times are ISO strings. */
export interface Tables {
  trees: {
    key: Generated<number>;
    id: string;
    cwd: string | null;
    title: string;
    status: string;
    seq: number;
    usage: string;
    created_at: string;
    updated_at: string;
    owner: string | null;
    epoch: number;
    /** Milliseconds, as the database's function `now_ms()` counts them. */
    expires_at: number;
    /** The hash of those that its latest run froze. */
    definitions: string | null;
  };
  events: { tree: number; seq: number; format: number; type: string; session: string | null; at: string; body: string };
  views: { key: Generated<number>; tree: number; kind: string; id: string; data: string };
  commands: { key: Generated<number>; id: string; tree: number; body: string; result: string | null };
  processes: { tree: number; identity: string };
  definitions: { hash: string; body: string };
}

export type Database = Kysely<Tables>;

/** The integer key that a tree's rows carry, as a subquery. */
export function keyOf(db: Database, tree: string): Expression<number> {
  return db.selectFrom("trees").select("key").where("id", "=", tree).$asScalar();
}
