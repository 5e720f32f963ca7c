import { join, resolve } from "node:path";
import { Runtime } from "../runtime/runtime.ts";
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
  const location =
    store && /^(:memory:$|postgres(ql)?:)/.test(store)
      ? store
      : resolve(store ?? join(homesOf(env).stateHome, "teamloom.db"));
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
