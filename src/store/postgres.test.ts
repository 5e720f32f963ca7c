import { randomUUID } from "node:crypto";
import { inspect } from "node:util";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { freePort, linkTo, query, skipPostgres, usePostgres } from "../../test/postgres.fixture.ts";
import { UsageError } from "../core/usage-error.ts";
import { definitionsKey, keepDefinitions } from "./definitions.ts";
import { connectionTo } from "./postgres.ts";
import { batch, note, opened, plant, seqsOf, takeFrom } from "./store.fixture.ts";
import { openStore } from "./store.ts";

describe.skipIf(skipPostgres)("PostgreSQL", () => {
  const postgres = usePostgres();

  test("what cannot be opened says why, and never shows the password", async () => {
    const [url, closed] = [await postgres.database("encoding 'LATIN1'"), await freePort()];
    for (const [location, why] of [
      [url, /encoding is not UTF8/],
      [`${url}_missing`, /does not exist/],
      [`postgres://me:made-up-password@127.0.0.1:${closed}/db`, /cannot be reached.*ECONNREFUSED/],
      [`postgres://me:made-up-password#@127.0.0.1:${closed}/db`, /Invalid URL/],
    ] as const) {
      const error = await openStore(location).catch((error) => error);
      expect(error).toBeInstanceOf(UsageError);
      expect(error.message).toMatch(why);
      expect(inspect(error, { depth: null })).not.toContain("made-up-password");
    }
  });

  test("a store from a newer release is refused untouched", async () => {
    const url = await postgres.database();
    await query(url, "create table schema_versions as select 'journal' as name, 999 as version");
    await expect(openStore(url)).rejects.toThrow(/newer release/);
    expect(await query(url, "select tablename from pg_tables where schemaname = 'public'")).toHaveLength(1);
  });

  test("ids are found by prefix under a collation that orders digits as numbers", async () => {
    const store = await opened(await postgres.database("locale_provider icu icu_locale 'en-u-kn-ka-shifted'"));
    const id = "a1bcdef0-0000-4000-8000-000000000000";
    await plant(store, { views: [{ kind: "session", id, data: "{}" }] });
    expect(await store.catalogue.sessionsStartingWith("a1")).toHaveLength(1);
  });

  test("machines whose clocks differ agree on when a lease lapses", async () => {
    const store = await opened(await postgres.database());
    const real = Date.now();
    onTestFinished(() => void vi.useRealTimers());
    vi.setSystemTime(real - 3_600_000);
    const lease = await plant(store);
    await store.leases.renew([lease]);
    vi.setSystemTime(real + 3_600_000);
    expect((await store.leases.holderOf(lease.tree))?.expired).toBe(false);
  });

  test("a write whose commit was never answered happens once", async () => {
    const link = await linkTo(await postgres.database());
    const store = await opened(link.url);
    const unanswered = async <Result>(write: () => Promise<Result>) => {
      link.answersToLose = 2;
      const result = await write();
      expect(link.answersToLose).toBe(0);
      return result;
    };

    const born = await unanswered(() => plant(store));
    const lease = await unanswered(() => takeFrom(store, born));
    await unanswered(() => store.journal.append(batch(lease, [note(2), note(3)])));
    await unanswered(() => store.commands.post(lease.tree, { type: "cancel" }));
    expect(lease.epoch).toBe(2);
    expect(await seqsOf(store, lease)).toEqual([1, 2, 3]);
    expect(await store.commands.pending(lease.owner)).toHaveLength(1);
  });

  test("appends and reads outlast a crash of the database, and lose nothing", async () => {
    const store = await opened(await postgres.database());
    const lease = await plant(store);
    const appending = (async () => {
      for (let seq = 2; seq <= 200; seq++) await store.journal.append(batch(lease, [note(seq)]));
    })();
    await vi.waitFor(async () => expect((await seqsOf(store, lease)).length).toBeGreaterThan(3), { interval: 1 });
    await postgres.stop();
    const reading = store.catalogue.tree(lease.tree);
    await postgres.start();

    expect((await reading)?.id).toBe(lease.tree);
    await appending;
    expect(await seqsOf(store, lease)).toEqual(Array.from({ length: 200 }, (_, index) => index + 1));
  });

  test("a database that stays away is reported, and used again when it is back", async () => {
    const store = await opened(await postgres.database(), 200);
    const lease = await plant(store);
    await postgres.stop();
    const refused = await store.journal.append(batch(lease, [note(2)])).catch((error) => error);
    await postgres.start();

    expect(refused).toMatchObject({ fault: "away", message: expect.stringContaining("cannot be reached") });
    await store.journal.append(batch(lease, [note(2)]));
    expect(await seqsOf(store, lease)).toEqual([1, 2]);
  });

  test.each(["between statements", "halfway through one"])(
    "an owner that froze %s cannot keep its tree locked",
    async (when) => {
      const url = await postgres.database();
      const store = await opened(url);
      const lease = await plant(store);
      const frozen = new pg.Client(connectionTo(url)).on("error", () => {});
      await frozen.connect();
      onTestFinished(() => frozen.end());
      await frozen.query("begin; update trees set seq = 99");
      if (when === "halfway through one") frozen.connection.parse({ name: "", text: "select 1", types: [] }, false);

      expect((await takeFrom(store, lease)).epoch).toBe(2);
      expect((await store.catalogue.tree(lease.tree))?.seq).toBe(1);
    },
  );

  test("definitions survive their last tree's deletion while another machine creates a tree with them", async () => {
    const url = await postgres.database();
    const [here, there] = [await opened(url), await opened(url)];
    const frozen = { prompt: "shared" };
    const key = definitionsKey(frozen);
    const last = await plant(here, { definitions: { key, frozen } });
    const next = await plant(there, {}, randomUUID());

    const creating = await there.db.startTransaction().execute();
    await creating.updateTable("trees").set({ definitions: key }).where("id", "=", next.tree).execute();
    await keepDefinitions(creating, key, frozen);
    const deleting = here.catalogue.delete(last);
    await vi.waitFor(async () => expect(await query(url, "select 1 from pg_locks where not granted")).toHaveLength(1));
    await creating.commit().execute();
    await deleting;
    expect(await here.catalogue.thaw(key)).toEqual(frozen);
  });
});
