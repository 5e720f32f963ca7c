import { constants } from "node:fs";
import { copyFile, mkdir, readdir, readlink, realpath, stat, symlink } from "node:fs/promises";
import { isAbsolute, join, posix } from "node:path";
import { below, parents, type RawPath, statAt, toText } from "./raw-path.ts";

const FOLDERS = new Set(["node_modules", "bower_components", ".venv", "venv", "vendor", "Pods"]);
/** Tools write here, so each checkout starts without the project's. */
const CACHES = new Set([".cache", ".vite", ".vite-temp", ".tmp"]);

/** The dependency folders among a project's ignored paths. */
export function dependenciesAmong(ignored: RawPath[]): RawPath[] {
  return ignored.flatMap((path) => {
    const name = posix.basename(path);
    // A Python environment of any name ignores its own content.
    if (name === "pyvenv.cfg") return parents(path).slice(-1);
    return FOLDERS.has(name) ? [path] : [];
  });
}

/**
 * Gives a checkout one of the project's dependency folders: a real folder of links to the packages, or of copies.
 * Links that the project has are made anew, so that a monorepo's packages resolve to the checkout's own code.
 */
export async function provideDependency(
  project: string,
  checkout: string,
  path: RawPath,
  copy: boolean,
): Promise<void> {
  const [folder] = await readableDependency(project, path);
  if (!folder || !(await stat(folder)).isDirectory()) return;
  if ([...parents(path), path].some((place) => statAt(checkout, place)?.isDirectory() === false)) return;

  const mirror = async (source: string, target: string, top: boolean): Promise<void> => {
    await mkdir(target, { recursive: true });
    const tracked = new Map((await readdir(target, { withFileTypes: true })).map((entry) => [entry.name, entry]));
    for (const entry of await readdir(source, { withFileTypes: true })) {
      const [from, to] = [join(source, entry.name), join(target, entry.name)];
      if (tracked.has(entry.name)) {
        if (entry.isDirectory() && tracked.get(entry.name)?.isDirectory()) await mirror(from, to, false);
      } else if (entry.isSymbolicLink()) {
        const link = await readlink(from);
        const inside = isAbsolute(link) && below(project, link);
        await symlink(inside ? join(checkout, toText(inside)) : link, to);
      } else if (entry.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
      else if (!entry.isDirectory() || (top && CACHES.has(entry.name))) continue;
      else if (copy || entry.name.startsWith("@") || entry.name === ".bin") await mirror(from, to, false);
      else await symlink(from, to);
    }
  };
  await mirror(folder, join(checkout, toText(path)), true);
}

/** Where a dependency folder really is, unless a link takes it out of the project: an agent could have made that. */
export async function readableDependency(project: string, path: RawPath): Promise<string[]> {
  const real = await realpath(join(project, toText(path))).catch(() => undefined);
  return real && below(project, real) ? [real] : [];
}
