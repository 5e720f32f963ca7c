import { randomUUID } from "node:crypto";
import type { Command } from "../core/commands.ts";
import type { Database } from "./tables.ts";
import type { Writer } from "./writer.ts";

export interface CommandResult {
  ok: boolean;
  text: string;
}

/** How other processes reach a tree's owner. The owner stores each result together with the command's events. */
export class CommandTable {
  readonly #db: Database;
  readonly #writer: Writer;

  constructor(db: Database, writer: Writer) {
    this.#db = db;
    this.#writer = writer;
  }

  async post(tree: string, command: Command): Promise<string> {
    const id = randomUUID();
    await this.#writer.write((tx) =>
      tx
        .insertInto("commands")
        .columns(["tree", "id", "body"])
        .expression(
          tx
            .selectFrom("trees")
            .select((eb) => ["key", eb.val(id).as("id"), eb.val(JSON.stringify(command)).as("body")])
            .where("id", "=", tree),
        )
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
    return id;
  }

  /** The unanswered commands for an owner's trees, oldest first. */
  async pending(owner: string): Promise<{ id: string; tree: string; command: Command }[]> {
    const rows = await this.#db
      .selectFrom("commands")
      .innerJoin("trees", "trees.key", "commands.tree")
      .select(["commands.id", "trees.id as tree", "body"])
      .where("result", "is", null)
      .where("owner", "=", owner)
      .orderBy("commands.key")
      .execute();
    return rows.map(({ id, tree, body }) => ({ id, tree, command: JSON.parse(body) }));
  }

  /** A command's result, once it has one. The row goes with it. */
  async collect(id: string): Promise<CommandResult | undefined> {
    const row = await this.#db.selectFrom("commands").select("result").where("id", "=", id).executeTakeFirst();
    if (!row) return { ok: false, text: "The session was deleted." };
    if (row.result === null) return undefined;
    await this.#writer.write((tx) => tx.deleteFrom("commands").where("id", "=", id).execute());
    return JSON.parse(row.result);
  }
}
