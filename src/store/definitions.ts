import { createHash } from "node:crypto";
import type { Database } from "./tables.ts";

/** The key under which a run's definitions are stored, once for all the trees that share them. */
export function definitionsKey(definitions: object): string {
  return createHash("sha256").update(JSON.stringify(definitions)).digest("hex");
}

/** The update changes nothing, but locks the row against `dropUnusedDefinitions` until the tree names it. */
export async function keepDefinitions(tx: Database, hash: string, definitions: object): Promise<void> {
  await tx
    .insertInto("definitions")
    .values({ hash, body: JSON.stringify(definitions) })
    .onConflict((conflict) => conflict.column("hash").doUpdateSet({ hash }))
    .execute();
}

/** Locks each row before it looks again, so that it sees a tree which another machine was creating meanwhile. */
export async function dropUnusedDefinitions(tx: Database): Promise<void> {
  const used = tx.selectFrom("trees").select("definitions").where("definitions", "is not", null).$castTo<string>();
  const locked = await tx
    .updateTable("definitions")
    .set((eb) => ({ hash: eb.ref("hash") }))
    .where("hash", "not in", used)
    .returning("hash")
    .execute();
  for (const { hash } of locked)
    await tx.deleteFrom("definitions").where("hash", "=", hash).where("hash", "not in", used).execute();
}
