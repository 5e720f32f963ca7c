import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Agent } from "../../src/index.ts";
import { Journal } from "../../src/store/journal.ts";
import { LEASE_MS } from "../../src/store/leases.ts";
import { opened, takeFrom } from "../../src/store/store.fixture.ts";
import { calls, says, scripted } from "../../src/testing.ts";
import { sleeper, until } from "../cli.fixture.ts";
import { linkTo, skipPostgres, usePostgres } from "../postgres.fixture.ts";
import { team } from "../team.fixture.ts";

/** A writing leader whose process seems to sleep past its lease, just as the write's start has been stored. */
async function sleepsBeforeWriting(meanwhile: (file: string, tree: string) => Promise<unknown>) {
  const place = await team({ leader: [calls("write", { file_path: "a.txt", content: "a" }), says("Written.")] });
  const file = join(place.env.TEAMLOOM_HOME, "teamloom.db");
  const append = Journal.prototype.append;
  const spy = vi.spyOn(Journal.prototype, "append").mockImplementation(async function (this: Journal, batch) {
    await append.call(this, batch);
    if (!batch.events.some(({ type }) => type === "tool.started")) return;
    vi.setSystemTime(Date.now() + 2 * LEASE_MS);
    await meanwhile(file, batch.lease.tree);
  });
  onTestFinished(() => {
    spy.mockRestore();
    vi.useRealTimers();
  });
  return place;
}

test("an owner that wakes to find its tree taken does not start the tool that it had stored", async () => {
  const { session, dir } = await sleepsBeforeWriting(async (file, tree) =>
    takeFrom(await opened(file), { tree, owner: "", epoch: 1 }),
  );
  await expect(session.send("Write.")).rejects.toThrow("Another process has taken this session over.");
  expect(existsSync(join(dir, "a.txt"))).toBe(false);
});

test("an owner that wakes and still has its tree goes on", async () => {
  const { session, read } = await sleepsBeforeWriting(async () => {});
  expect(await session.send("Write.")).toMatchObject({ status: "completed" });
  expect(read("a.txt")).toBe("a");
});

describe.skipIf(skipPostgres)("on PostgreSQL", () => {
  const postgres = usePostgres();

  test("an owner that cannot reach the database kills its commands before anyone can take its tree", async () => {
    const url = await postgres.database();
    const [link, direct, sleeping] = [await linkTo(url), await opened(url), sleeper()];
    const { session, dir, env } = await team({
      store: link.url,
      permissions: { mode: "bypassPermissions" },
      leader: [calls("bash", { command: sleeping.command })],
    });
    const outcome = session.send("Sleep.").catch((error) => error);
    await until(() => expect(sleeping.count()).toBe(1));
    link.silent = true;
    await until(async () => expect((await direct.leases.holderOf(session.id))?.expired).toBe(true));
    expect(sleeping.count()).toBe(0);

    link.reset();
    expect((await outcome).message).toContain("could not be renewed in time");
    const model = scripted([says("It was cut short.")], { name: "leader" });
    const resumed = new Agent({ model }).session(dir, { env, store: url, sessionId: session.id });
    onTestFinished(() => resumed.close());
    expect(await resumed.resume()).toMatchObject({ status: "completed" });
    expect(JSON.stringify(model.requests[0].messages)).toContain("its outcome is unknown");
  });
});
