import { existsSync, lstatSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin, lineage, linkTarget } from "../paths.ts";
import { repositoryOf } from "../repository.ts";
import { type Enclosure, type EnclosureRequest, privateFolder, type Sandbox, writeOnce } from "./enclosure.ts";
import { cacheEnvironment, publicNpmrc } from "./package-managers.ts";
import { holdPlaceholders, sweepPlaceholders } from "./placeholders.ts";
import { type View, viewOf } from "./view.ts";
import { visibleIndex } from "./visible-index.ts";

const CACHE = "/run/teamloom/cache";
const NPMRC = "/run/teamloom/npmrc";
/** A workspace that is a subfolder of its repository is a mount of its own, where git would stop looking. */
const GIT = { GIT_DISCOVERY_ACROSS_FILESYSTEM: "1" };

/** The Linux sandbox: each command gets namespaces of its own, and a file system made of mounts. */
export function bubblewrap(program: string): Sandbox {
  return { name: "bubblewrap", enclose: (request) => enclose(program, request), tidy: sweepPlaceholders };
}

async function enclose(program: string, request: EnclosureRequest): Promise<Enclosure> {
  const { root, project, stateHome, network, env, signal } = request;
  const view = await viewOf(request);
  const own = [
    ["--bind", privateFolder(stateHome, "caches", project), CACHE],
    ["--ro-bind", publicNpmrc(request), NPMRC],
  ];
  const empty = writeOnce(join(privateFolder(stateHome, ""), "empty"), "");
  const restoreLinks = rememberLinks(view.guardedLinks);
  const removePlaceholders = await holdPlaceholders(stateHome, mountPoints(view), signal);
  const index = await visibleIndex(request, view);
  if (index) own.push(["--ro-bind", index.copy, index.path]);
  if (!existsSync("/workspace")) view.aliases.set("/workspace", root);
  // Go takes the placeholder of `.git` for a broken repository, and would refuse to build.
  const go = !repositoryOf(root) && { GOFLAGS: `-buildvcs=false ${env.GOFLAGS ?? ""}` };
  return {
    argv: [
      program,
      // There is no `--new-session`: the command already leads a session without a terminal, and must stay in its group.
      ["--unshare-all", ...(network ? ["--share-net"] : []), "--die-with-parent", "--cap-drop", "ALL"],
      mounts(view, empty),
      ["--dev", "/dev", "--proc", "/proc"],
      own,
      links(view),
      seals(view),
      ["--chdir", root, "--"],
    ].flat(2),
    env: { ...cacheEnvironment(CACHE), npm_config_userconfig: NPMRC, TMPDIR: "/tmp", ...GIT, ...go },
    release() {
      if (index) rmSync(index.copy, { force: true });
      removePlaceholders();
      restoreLinks();
    },
  };
}

/** The read-only paths inside writable folders, and the folders on the way to them, outermost first. */
function mountPoints(view: View): string[] {
  const guarded = view.entries().filter(([, sight]) => sight === "read" || sight === "hide");
  const points = guarded.flatMap(([path]) => lineage(path).filter((part) => view.sightOf(dirname(part)) === "write"));
  return [...new Set(points)].sort((a, b) => a.length - b.length);
}

function mounts(view: View, empty: string): string[][] {
  // A folder that is a mount point cannot be renamed, which would carry off what is guarded in it and free its name.
  const pinned = mountPoints(view).filter((path) => view.sightOf(path) === "write");
  const paths = new Set([...view.entries().map(([path]) => path), ...pinned]);
  return [...paths]
    .filter(existsSync)
    .sort((a, b) => a.length - b.length)
    .map((path) => {
      const sight = view.sightOf(path);
      if (sight === "write") return ["--bind", path, path];
      if (sight === "read") return ["--ro-bind", path, path];
      return isFolder(path) ? ["--tmpfs", path] : ["--ro-bind", empty, path];
    });
}

/** Recreates the symlinks that shown paths are known by, where they are not shown themselves. */
function links(view: View): string[][] {
  const aliases = [...view.aliases.keys()];
  const folders = view.entries().map(([path]) => path);
  return [...view.aliases]
    .filter(([alias]) => !view.shows(alias) && !folders.some((path) => isWithin(path, alias)))
    .filter(([alias]) => !aliases.some((other) => other !== alias && isWithin(alias, other)))
    .map(([alias, target]) => ["--symlink", target, alias]);
}

/** Made-up folders turn read-only last, once all that shows through them is mounted. */
function seals(view: View): string[][] {
  const hidden = view.entries().filter(([path, sight]) => sight === "hide" && isFolder(path));
  return [...(view.shows("/") ? [] : ["/"]), ...hidden.map(([path]) => path)].map((path) => ["--remount-ro", path]);
}

/** Nothing can be mounted on a symlink. One that a command replaces is put back, and the replacement set aside. */
function rememberLinks(paths: Set<string>): () => void {
  const targets = [...paths].map((path) => ({ path, target: linkTarget(path) }));
  return () => {
    for (const { path, target } of targets) {
      if (target === undefined || linkTarget(path) === target || !isFolder(dirname(path))) continue;
      if (lstatSync(path, { throwIfNoEntry: false })) renameSync(path, `${path}.refused-${Date.now()}`);
      symlinkSync(target, path);
    }
  };
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
