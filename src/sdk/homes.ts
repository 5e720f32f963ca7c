import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { UsageError } from "../core/usage-error.ts";

export interface Homes {
  userHome: string;
  /** `$TEAMLOOM_HOME`. */
  stateHome: string;
}

export function homesOf(env: NodeJS.ProcessEnv = process.env): Homes {
  const userHome = env.HOME || homedir();
  return { userHome, stateHome: resolve(env.TEAMLOOM_HOME || join(userHome, ".teamloom")) };
}

export function realFolder(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`There is no folder ${resolve(path)}.`);
  return realpathSync(path);
}
