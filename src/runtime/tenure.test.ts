import { expect, test, vi } from "vitest";
import { LEASE_MS, LeaseLost } from "../store/leases.ts";
import { opened, plant, takeFrom } from "../store/store.fixture.ts";
import { now, renew, Tenure } from "./tenure.ts";

async function tenureSince(ago: { wall?: number; steady?: number }) {
  const store = await opened(":memory:");
  const { wall, steady } = now();
  return new Tenure(store, await plant(store), { wall: wall - (ago.wall ?? 0), steady: steady - (ago.steady ?? 0) });
}

test("a fresh lease is confirmed without asking the store", async () => {
  const tenure = await tenureSince({});
  const asking = vi.spyOn(tenure.store.leases, "renew");
  await tenure.confirm();
  expect(asking).not.toHaveBeenCalled();
});

test.each(["wall", "steady"])("a lease that has lapsed by the %s clock is found to be taken", async (clock) => {
  const tenure = await tenureSince({ [clock]: LEASE_MS });
  await takeFrom(tenure.store, tenure.lease);
  await expect(tenure.confirm()).rejects.toThrow(LeaseLost);
});

test("a lease that was given back is not reported lost, by a late renewal or a late check", async () => {
  const tenure = await tenureSince({ wall: LEASE_MS });
  await Promise.all([tenure.end(), renew(tenure.store, [tenure])]);
  await expect(tenure.confirm()).resolves.toBeUndefined();
  expect((await tenure.store.leases.holderOf(tenure.lease.tree))?.owner).toBeNull();
});
