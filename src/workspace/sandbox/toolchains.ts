import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { CERTIFICATE_VARIABLES, TOOLCHAIN_VARIABLES } from "../environment.ts";
import { isWithin, lineage, linkTarget, realPathOf } from "../paths.ts";

/** What any program may need. */
export const SYSTEM_FOLDERS =
  process.platform === "darwin"
    ? ["/usr", "/bin", "/sbin", "/etc", "/System/Library", "/Library", "/Applications/Xcode.app", "/var/select"]
    : ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/sys", "/nix/store", "/var/lib/ca-certificates"];

/** A folder that holds one of these is an installation and nothing else. */
const INSTALLATION_MARKS = ["pyvenv.cfg", "conda-meta", "go.env", "jmods", "Cellar"];
/** Of any other folder with programs, only these parts are shown: beside them may lie credentials, as in `~/.cargo`. */
const INSTALLATION_PARTS = "bin lib lib64 libexec include share versions version installs plugins tools".split(" ");
/** Where managers keep the real programs behind the stubs that they put on `PATH`. */
const HOME_TOOLCHAINS = [".rustup", ".tool-versions", ".local/share/uv/python", ".local/share/pnpm/global"];

const found = new Map<string, string[]>();

/** What must be visible, beyond the system folders, for the programs on `PATH` to run. */
export function toolchainPaths(env: Record<string, string>, home: string, root: string): string[] {
  const named = [...TOOLCHAIN_VARIABLES, ...CERTIFICATE_VARIABLES].flatMap((name) => env[name] ?? []);
  const onPath = (env.PATH ?? "")
    .split(":")
    // Links in the workspace are not followed: a command could plant one to widen what the next one sees.
    .filter((folder) => isAbsolute(folder) && !isWithin(realPathOf(folder), root) && !isWithin(folder, root))
    .flatMap((folder) => {
      const key = `${home}:${folder}`;
      const paths = found.get(key) ?? neededBy(resolve(folder), home);
      found.set(key, paths);
      return paths;
    });
  const paths = [...onPath, ...named.filter(isAbsolute), ...HOME_TOOLCHAINS.map((path) => join(home, path))];
  return [...new Set(paths)].filter((path) => !isWithin(home, path) && !isWithin(path, root) && existsSync(path));
}

function neededBy(folder: string, home: string): string[] {
  const programs = linksIn(folder).filter((program) => !isSystem(program));
  const folders = isSystem(realPathOf(folder)) ? [] : [folder, realPathOf(folder)];
  return [...folders, ...programs, ...[...folders, ...programs.map(dirname)].flatMap((bin) => installation(bin, home))];
}

/** The installation that a folder of programs belongs to. */
function installation(bin: string, home: string): string[] {
  const packaged = lineage(bin).findLast((path) => basename(path) === "node_modules" || dirname(path) === "/opt");
  if (packaged) return [packaged];
  if (!["bin", "sbin", "shims"].includes(basename(bin))) return [];
  const prefix = dirname(bin);
  if (isWithin(home, prefix)) return [];
  if (prefix === join(home, ".local")) return [join(prefix, "lib")];
  if (INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark)))) return [prefix];
  return INSTALLATION_PARTS.map((part) => join(prefix, part));
}

/** Where the links in a folder lead, at the first step and in the end. */
function linksIn(folder: string): string[] {
  try {
    const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    return links
      .map(({ name }) => join(realPathOf(folder), name))
      .filter((link) => existsSync(link) && !existsSync(`${link}/`))
      .flatMap((link) => [resolve(dirname(link), linkTarget(link) ?? ""), realPathOf(link)]);
  } catch {
    return [];
  }
}

function isSystem(path: string): boolean {
  return ["/dev", ...SYSTEM_FOLDERS].some((folder) => isWithin(path, folder));
}
