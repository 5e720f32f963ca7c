import { readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { UsageError } from "../core/usage-error.ts";
import { batch, newFile, note, opened, plant, seqsOf } from "./store.fixture.ts";
import { openStore } from "./store.ts";

async function closedStore() {
  const path = newFile();
  const store = await openStore(path);
  const lease = await plant(store);
  await store.close();
  return { path, lease };
}

test("only its user can read a new store", async () => {
  const path = newFile();
  await plant(await opened(path));
  expect([dirname(path), path, `${path}-wal`].map((one) => statSync(one).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
});

test("a full disk refuses the batch that does not fit, says so, and takes it once there is room", async () => {
  const store = await opened(newFile());
  const [large, small] = [await plant(store), await plant(store)];
  const tooLarge = batch(large, [note(2), note(3, "x".repeat(1e6))]);
  await sql`pragma max_page_count = 1`.execute(store.db);

  const [refused, fitting] = [store.journal.append(tooLarge), store.journal.append(batch(small, [note(2)]))];
  await expect(refused).rejects.toThrow(/teamloom.db cannot be written: its disk is full/);
  await fitting;
  expect([await seqsOf(store, large), await seqsOf(store, small)]).toEqual([[1], [1, 2]]);

  await sql`pragma max_page_count = 100000`.execute(store.db);
  await store.journal.append(tooLarge);
  expect(await seqsOf(store, large)).toEqual([1, 2, 3]);
});

test("a store that another program has locked can be opened and read, and says why it cannot be written", async () => {
  const { path, lease } = await closedStore();
  const other = new Sqlite(path).exec("begin immediate");
  onTestFinished(() => void other.close());
  const store = await opened(path, 50);

  expect(await seqsOf(store, lease)).toEqual([1]);
  await expect(store.journal.append(batch(lease, [note(2)]))).rejects.toThrow(/locked by another program/);
  other.exec("rollback");
  await store.journal.append(batch(lease, [note(2)]));
  expect(await seqsOf(store, lease)).toEqual([1, 2]);
});

test.each([
  ["is not a database", () => Buffer.from("Notes that someone saved under the wrong name.\n".repeat(99))],
  ["was cut short", (whole: Buffer) => whole.subarray(0, 6000)],
  ["was overwritten", (whole: Buffer) => whole.fill(0x5a, 4096)],
])("a file that %s is refused untouched", async (_, damage) => {
  const { path } = await closedStore();
  const damaged = damage(readFileSync(path));
  writeFileSync(path, damaged);

  await expect(openStore(path)).rejects.toThrow(UsageError);
  await expect(openStore(path)).rejects.toThrow(`The store at ${path} is damaged.`);
  expect(readFileSync(path).equals(damaged)).toBe(true);
});

test("damage that comes to light later is named too", async () => {
  const { path, lease } = await closedStore();
  const file = new Sqlite(path);
  const page = file.prepare("select rootpage from sqlite_schema where name = 'events'").pluck().get() as number;
  file.close();
  writeFileSync(path, readFileSync(path).fill(0x5a, (page - 1) * 4096, page * 4096));
  await expect(seqsOf(await opened(path), lease)).rejects.toThrow(/is damaged/);
});

test("a store from a newer release is refused untouched", async () => {
  const { path } = await closedStore();
  new Sqlite(path).exec("update schema_versions set version = version + 1").close();
  const before = readFileSync(path);

  await expect(openStore(path)).rejects.toThrow(/newer release/);
  expect(readFileSync(path).equals(before)).toBe(true);
});
