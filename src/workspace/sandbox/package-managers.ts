import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hasCredentials } from "../environment.ts";
import { type EnclosureRequest, privateFolder, writeOnce } from "./enclosure.ts";

const CACHES = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  YARN_GLOBAL_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  CARGO_HOME: "cargo",
  GOPATH: "go",
  GOCACHE: "go-build",
  GRADLE_USER_HOME: "gradle",
  NUGET_PACKAGES: "nuget",
};

/** Points package managers at folders under `cache`. */
export function cacheEnvironment(cache: string): Record<string, string> {
  const caches = Object.entries(CACHES).map(([name, folder]) => [name, join(cache, folder)]);
  return { ...Object.fromEntries(caches), npm_config_update_notifier: "false" };
}

/** A stand-in for the user's `.npmrc` that names the same registries and holds none of its tokens. */
export function publicNpmrc({ home, stateHome }: EnclosureRequest): string {
  const npmrc = join(home, ".npmrc");
  const lines = existsSync(npmrc) ? readFileSync(npmrc, "utf8").split("\n") : [];
  const registries = lines.filter((line) => /^(@[\w.-]+:)?registry\s*=/.test(line) && !hasCredentials(line)).join("\n");
  return writeOnce(join(privateFolder(stateHome, "npmrc", registries), "npmrc"), registries);
}
