import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { StoredEvent } from "../core/events.ts";
import { noUsage } from "../core/usage.ts";
import type { Batch } from "./journal.ts";
import type { Lease } from "./leases.ts";
import { openStore, type Store } from "./store.ts";

export function newFile() {
  const folder = mkdtempSync(join(tmpdir(), "teamloom-store-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, "home", "teamloom.db");
}

export async function opened(location: string, patienceMs?: number) {
  const store = await openStore(location, patienceMs);
  onTestFinished(() => store.close());
  return store;
}

export function note(seq: number, message = `note ${seq}`): StoredEvent {
  return { seq, at: "2027-01-01T00:00:00.000Z", type: "problem.reported", message };
}

export function batch(lease: Lease, events: StoredEvent[], more: Partial<Batch> = {}): Batch {
  return { lease, events, views: [], answers: [], head: { seq: events.at(-1)?.seq ?? 1, usage: noUsage() }, ...more };
}

/** Creates a tree with one event, and gives its lease. */
export async function plant(store: Store, more: Partial<Batch> = {}, tree: string = randomUUID()): Promise<Lease> {
  const lease = { tree, owner: "first", epoch: 1 };
  await store.journal.append(batch(lease, [note(1)], { birth: { cwd: "/project", title: "A tree" }, ...more }));
  return lease;
}

export async function seqsOf(store: Store, { tree }: Lease, query = {}) {
  return (await store.journal.read(tree, query)).map(({ seq }) => seq);
}

export async function takeFrom(store: Store, { tree }: Lease, owner = "second") {
  const seen = await store.leases.holderOf(tree);
  const lease = seen && (await store.leases.take(tree, owner, seen));
  if (!lease) throw new Error("The lease was not taken.");
  return lease;
}
