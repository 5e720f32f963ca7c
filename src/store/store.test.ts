import { randomUUID } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { skipPostgres, usePostgres } from "../../test/postgres.fixture.ts";
import type { StoredEvent } from "../core/events.ts";
import { noUsage } from "../core/usage.ts";
import { definitionsKey } from "./definitions.ts";
import { LEASE_MS, LeaseLost } from "./leases.ts";
import { migrate } from "./migrate.ts";
import { batch, newFile, note, opened, plant, seqsOf, takeFrom } from "./store.fixture.ts";
import { openStore, type Store } from "./store.ts";

describe("on SQLite", () => storeSuite(async () => newFile()));
describe.skipIf(skipPostgres)("on PostgreSQL", () => storeSuite(usePostgres().database));

const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const view = (kind: "session" | "task", id: string, data: object = { id }) => ({
  kind,
  id,
  data: JSON.stringify(data),
});
const freezing = (frozen: object) => ({ definitions: { key: definitionsKey(frozen), frozen } });
const rowsIn = (store: Store, table: "events" | "views" | "commands" | "processes" | "definitions") =>
  store.db.selectFrom(table).selectAll().execute();

function storeSuite(newLocation: () => Promise<string>) {
  const newStore = async () => opened(await newLocation());

  test("events come back as they were stored, whatever text they hold, after the store is opened again", async () => {
    const location = await newLocation();
    const store = await openStore(location);
    const lease = await plant(store, { birth: { cwd: null, title: "NUL \0 in a title" } });
    const texts = ["NUL \0", "half a pair \ud83d", "'; drop table events; --", "$1 ? \\", "織機 🧵", "x".repeat(3e6)];
    const events = texts.map((text, index) => note(index + 2, text));
    await store.journal.append(batch(lease, events));
    await store.close();

    const again = await opened(location);
    expect(await again.journal.read(lease.tree, { after: 1 })).toEqual(events);
    expect(await again.catalogue.tree(lease.tree)).toMatchObject({ seq: 7, cwd: null, usage: noUsage() });
    expect(await again.catalogue.tree("no\0tree")).toBeUndefined();
  });

  test("events are paged forwards and backwards, filtered, and replayed without a gap", async () => {
    const store = await newStore();
    const lease = await plant(store);
    const rested = (seq: number): StoredEvent => ({ seq, at: "", type: "session.rested", session: `s${seq % 2000}` });
    const events = range(2, 2500).map((seq) => (seq % 1000 ? note(seq) : rested(seq)));
    await store.journal.append(batch(lease, events));

    expect(await seqsOf(store, lease, { after: 10, limit: 3 })).toEqual([11, 12, 13]);
    expect(await seqsOf(store, lease, { before: 10, limit: 3 })).toEqual([7, 8, 9]);
    expect(await seqsOf(store, lease, { before: Number.MAX_SAFE_INTEGER, limit: 1 })).toEqual([2500]);
    expect(await seqsOf(store, lease, { types: ["session.rested"] })).toEqual([1000, 2000]);
    expect(await seqsOf(store, lease, { session: "s0" })).toEqual([2000]);
    const replayed: number[] = [];
    for await (const page of store.journal.replay(lease.tree)) replayed.push(...page.map(({ seq }) => seq));
    expect(replayed).toEqual(range(1, 2500));
  });

  test("batches that arrive together share one transaction", async () => {
    const store = await newStore();
    const transactions = vi.spyOn(store.db, "transaction");
    await Promise.all(range(1, 50).map(() => plant(store)));
    expect(transactions).toHaveBeenCalledTimes(1);
    expect(await store.catalogue.trees({ limit: 100 })).toHaveLength(50);
  });

  test("a bad batch fails whole and alone, and so does a stale one", async () => {
    const store = await newStore();
    const [before, bad, stale, after] = await Promise.all(range(1, 4).map(() => plant(store)));
    await takeFrom(store, stale);
    const outcomes = await Promise.allSettled([
      store.journal.append(batch(before, [note(2)])),
      store.journal.append(batch(bad, [...range(2, 100).map((seq) => note(seq)), note(100)])),
      store.journal.append(batch(stale, [note(2)])),
      store.journal.append(batch(after, [note(2)])),
    ]);

    expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "rejected", "fulfilled"]);
    const stored = await Promise.all([before, bad, stale, after].map((lease) => seqsOf(store, lease)));
    expect(stored).toEqual([[1, 2], [1], [1], [1, 2]]);
    expect((await store.catalogue.tree(bad.tree))?.seq).toBe(1);
  });

  test("an owner with a stale epoch can neither append, renew, release nor delete", async () => {
    const store = await newStore();
    const old = await plant(store);
    const current = await takeFrom(store, old, old.owner);

    await expect(store.journal.append(batch(old, [note(2)], { views: [view("task", "t")] }))).rejects.toThrow(
      LeaseLost,
    );
    expect(await store.leases.renew([old, current])).toEqual(new Set([current]));
    await store.leases.release(old);
    await expect(store.catalogue.delete(old)).rejects.toThrow(LeaseLost);
    expect(await store.leases.holderOf(old.tree)).toMatchObject({ owner: old.owner, epoch: 2 });
    expect(await store.catalogue.views(old.tree, "task")).toEqual({ task: [] });

    await store.journal.append(batch(current, [note(2)]));
    await store.leases.release(current);
    await expect(store.journal.append(batch(current, [note(3)]))).rejects.toThrow(LeaseLost);
  });

  test("of those that open a new store and reach for a lease at once, one gets it", async () => {
    const location = await newLocation();
    // SQLite's connections wait for each other without yielding, so they need processes: see test/cluster.
    const first = opened(location);
    const stores = await Promise.all(range(1, 4).map(() => (location.startsWith("/") ? first : opened(location))));
    const { tree } = await plant(await first);
    const seen = await stores[0].leases.holderOf(tree);
    const taken = await Promise.all(stores.map(({ leases }, index) => seen && leases.take(tree, `o${index}`, seen)));
    expect(taken.filter(Boolean)).toHaveLength(1);
  });

  test("a lease lapses, and one that is renewed after it was seen to have lapsed cannot be taken", async () => {
    const store = await newStore();
    const leases = await Promise.all(range(1, 40).map(() => plant(store)));
    const { tree } = leases[39];
    expect((await store.leases.holderOf(tree))?.expired).toBe(false);
    await store.db
      .updateTable("trees")
      .set((eb) => ({ expires_at: eb("expires_at", "-", LEASE_MS + 1) }))
      .execute();
    const seen = await store.leases.holderOf(tree);
    expect(seen?.expired).toBe(true);

    expect(await store.leases.renew(leases)).toEqual(new Set(leases));
    expect(await (seen && store.leases.take(tree, "late", seen))).toBeUndefined();
    expect(await store.leases.holderOf(tree)).toMatchObject({ owner: "first", expired: false });
  });

  test("commands reach their tree's owner in order, and each result is stored with its events", async () => {
    const store = await newStore();
    const lease = await plant(store);
    const commands = range(1, 20).map((index) => ({ type: "message" as const, text: `${index}\0` }));
    const ids = await Promise.all(commands.map((command) => store.commands.post(lease.tree, command)));
    expect(await store.commands.pending("someone else")).toEqual([]);
    expect((await store.commands.pending(lease.owner)).map(({ command }) => command)).toEqual(commands);

    const answers = [{ id: ids[0], result: { ok: true, text: "Sent." } }];
    await expect(store.journal.append(batch(lease, [note(1)], { answers }))).rejects.toThrow();
    expect(await store.commands.collect(ids[0])).toBeUndefined();
    await store.journal.append(batch(lease, [note(2)], { answers }));
    expect(await store.commands.pending(lease.owner)).toHaveLength(19);
    expect(await store.commands.collect(ids[0])).toEqual({ ok: true, text: "Sent." });
    expect(await rowsIn(store, "commands")).toHaveLength(19);
  });

  test("views keep the order of their creation when they change", async () => {
    const store = await newStore();
    const lease = await plant(store, { views: [view("task", "z"), view("session", "s"), view("task", "a")] });
    await plant(store, { views: [view("task", "z", { of: "another tree" })] });
    await store.journal.append(batch(lease, [], { views: [view("task", "z", { id: "z", done: true })] }));
    expect(await store.catalogue.views(lease.tree, "task", "post")).toEqual({
      task: [{ id: "z", done: true }, { id: "a" }],
      post: [],
    });
  });

  test("a session is found by every prefix of its id, and by no other", async () => {
    const store = await newStore();
    const ids = [
      "ab000000-0000-4000-8000-000000000000",
      "abffffff-ffff-4fff-bfff-ffffffffffff",
      "ac123456-0000-4000-8000-000000000000",
    ];
    await plant(store, { views: ids.map((id) => view("session", id)) });
    for (const prefix of ["a", "ab", "ab0", "ad", "abffffff-", "abffffff-f", ids[2], "%", "ab_"]) {
      const found = (await store.catalogue.sessionsStartingWith(prefix)).map(({ session }) => session);
      expect(found.sort()).toEqual(ids.filter((id) => id.startsWith(prefix)));
    }
  });

  test("trees are listed newest first, by page, folder and status", async () => {
    const store = await newStore();
    for (const [index, status] of (["completed", "running", "paused", "queued"] as const).entries()) {
      const birth = { cwd: `/project${index % 2}`, title: status };
      const lease = await plant(store, { birth, head: { seq: 1, usage: noUsage(), status } });
      await store.journal.append(batch(lease, [note(2)]));
    }
    const titles = async (query: object) =>
      (await store.catalogue.trees({ limit: 9, ...query })).map((one) => one.title);
    const page = await store.catalogue.trees({ limit: 2 });

    expect(page.map(({ title }) => title)).toEqual(["queued", "paused"]);
    expect(await titles({ before: page[1].key })).toEqual(["running", "completed"]);
    expect(await titles({ cwd: "/project0" })).toEqual(["paused", "completed"]);
    expect(await titles({ status: "running" })).toEqual(["running"]);
  });

  test("deleting a tree leaves none of its rows, and no definitions that no tree uses", async () => {
    const store = await newStore();
    const [shared, replaced] = [{ prompt: "shared" }, { prompt: "replaced" }];
    const one = await plant(store, { ...freezing(replaced), views: [view("task", "t")] });
    await store.journal.append(batch(one, [note(2)], freezing(shared)));
    const other = await plant(store, freezing(shared));
    await store.leases.recordProcess(one.tree, "a process");
    const command = await store.commands.post(one.tree, { type: "cancel" });
    expect(await store.leases.processesOf(one.tree)).toEqual(["a process"]);

    await store.catalogue.delete(one);
    expect(await store.commands.collect(command)).toEqual({ ok: false, text: "The session was deleted." });
    expect(await rowsIn(store, "definitions")).toHaveLength(1);
    expect(await store.catalogue.thaw(definitionsKey(shared))).toEqual(shared);
    expect(await seqsOf(store, other)).toEqual([1]);

    await store.catalogue.delete(other);
    await store.commands.post(randomUUID(), { type: "cancel" });
    for (const table of ["events", "views", "commands", "processes", "definitions"] as const)
      expect(await rowsIn(store, table)).toEqual([]);
  });

  test("each schema has its own version, and a migration that fails leaves nothing behind", async () => {
    const { db, engine } = await newStore();
    const create = (name: string) => (tx: typeof db) => tx.schema.createTable(name).addColumn("a", "text").execute();
    const upTo = (...migrations: ReturnType<typeof create>[]) => migrate(db, engine, { name: "extra", migrations });

    await upTo(create("one"));
    await expect(upTo(create("one"), create("two"), create("one"))).rejects.toThrow(/already exists/);
    await upTo(create("one"), create("two"));
    await expect(upTo(create("one"))).rejects.toThrow(/newer release/);
  });

  test("events from a newer release are refused", async () => {
    const store = await newStore();
    const { tree } = await plant(store);
    await store.db.updateTable("events").set({ format: 999 }).execute();
    await expect(store.journal.read(tree)).rejects.toThrow(/newer release/);
  });
}
