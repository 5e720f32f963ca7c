import { join, resolve } from "node:path";
import { UsageError } from "../core/usage-error.ts";
import { Runtime } from "../runtime/runtime.ts";
import type { Catalogue, TreeRow } from "../store/catalogue.ts";
import { openStore } from "../store/store.ts";
import { homesOf } from "./homes.ts";
import type { StoreOptions } from "./options.ts";

export interface Connection {
  runtime: Runtime;
  release(): Promise<void>;
}

const open = new Map<string, { runtime: Promise<Runtime>; users: number }>();

/** Everything in a process that uses one store shares one runtime, and so one connection and one commit. */
export async function connect({ store, env }: StoreOptions): Promise<Connection> {
  const location = locationOf(store ?? join(homesOf(env).stateHome, "teamloom.db"));
  const shared = open.get(location) ?? { runtime: openStore(location).then((opened) => new Runtime(opened)), users: 0 };
  open.set(location, shared);
  shared.users++;
  const runtime = await shared.runtime.catch((error) => {
    open.delete(location);
    throw error;
  });

  let released = false;
  return {
    runtime,
    async release() {
      if (released) return;
      released = true;
      if (--shared.users) return;
      open.delete(location);
      await runtime.store.close();
    },
  };
}

function locationOf(store: string): string {
  if (/^(:memory:$|postgres(ql)?:)/.test(store)) return store;
  // Taken for a path, another URL would become folders that are named after its password.
  const scheme = /^\s*[a-z][\w+.-]+:\/\//i.exec(store)?.[0];
  if (scheme) throw new UsageError(`A store is a file's path, ":memory:" or a postgres:// URL, not ${scheme}….`);
  return resolve(store);
}

export async function findSession(catalogue: Catalogue, reference: string): Promise<TreeRow> {
  const matches = await catalogue.sessionsStartingWith(reference.trim().toLowerCase());
  const roots = matches.filter(({ session, tree }) => session === tree);
  const trees = [...new Set((roots.length ? roots : matches).map(({ tree }) => tree))];
  if (trees.length > 1)
    throw new UsageError(`"${reference}" fits several sessions: ${trees.slice(0, 5).join(", ")}. Give more of the id.`);
  const tree = trees[0] === undefined ? undefined : await catalogue.tree(trees[0]);
  if (!tree) throw new UsageError(`There is no session "${reference}". \`teamloom sessions\` lists them.`);
  return tree;
}
