import type { Runtime } from "../runtime/runtime.ts";
import { connect } from "../sdk/connection.ts";
import { type Homes, homesOf } from "../sdk/homes.ts";
import type { StoreOptions } from "../sdk/options.ts";
import { Sessions } from "../sdk/sessions.ts";
import { migrate } from "../store/migrate.ts";
import type { Store } from "../store/store.ts";
import { hostFieldsOfAgent, hostFieldsOfEnvironment } from "./host-fields.ts";
import { Keys } from "./keys.ts";
import { Launches } from "./launches.ts";
import type { Log } from "./log.ts";
import { Resources } from "./resources.ts";
import { AgentDefinition } from "./schemas/agents.ts";
import { EnvironmentDefinition } from "./schemas/environments.ts";
import { Seal } from "./seal.ts";
import { SERVER_SCHEMA, type ServerDatabase } from "./tables.ts";
import { Vaults } from "./vaults.ts";

export interface BackendOptions {
  /** Default: the SQLite store in `$TEAMLOOM_HOME`. */
  databaseUrl?: string;
  env: NodeJS.ProcessEnv;
  log: Log;
  /** Also shows and steers the sessions that the command line started. */
  local?: boolean;
}

/** What servers and workers keep their state in. */
export interface Backend extends Homes {
  env: NodeJS.ProcessEnv;
  log: Log;
  local: boolean;
  /** What a `Session` needs to share this store. */
  where: StoreOptions;
  runtime: Runtime;
  store: Store;
  sessions: Sessions;
  keys: Keys;
  agents: Resources<AgentDefinition>;
  environments: Resources<EnvironmentDefinition>;
  vaults: Vaults;
  launches: Launches;
  close(): Promise<void>;
}

export async function openBackend({ databaseUrl, env, log, local = false }: BackendOptions): Promise<Backend> {
  const where = { store: databaseUrl, env };
  const homes = homesOf(env);
  const seal = new Seal(env, homes.stateHome);
  const { runtime, release } = await connect(where);
  try {
    const { store } = runtime;
    const db = store.db as unknown as ServerDatabase;
    await migrate(db, store.engine, SERVER_SCHEMA);
    const sessions = await Sessions.open(where);
    return {
      ...homes,
      env,
      log,
      local,
      where,
      runtime,
      store,
      sessions,
      keys: new Keys(db),
      agents: new Resources(db, { kind: "agent", schema: AgentDefinition, hostFieldsOf: hostFieldsOfAgent }),
      environments: new Resources(db, {
        kind: "environment",
        schema: EnvironmentDefinition,
        hostFieldsOf: hostFieldsOfEnvironment,
      }),
      vaults: new Vaults(db, seal),
      launches: new Launches(db, local),
      close: () => sessions.close().finally(release),
    };
  } catch (error) {
    await release();
    throw error;
  }
}
