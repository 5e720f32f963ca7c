import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { Refusal } from "../../core/refusal.ts";
import { isWithin, lineage, linkTarget, realPathOf } from "../paths.ts";
import { repositoryOf } from "../repository.ts";
import type { EnclosureRequest } from "./enclosure.ts";
import { findMatches, literalOf } from "./matches.ts";
import { SYSTEM_FOLDERS, toolchainPaths } from "./toolchains.ts";

/** `scratch` is an empty folder of the command's own in place of the real one. */
type Sight = "read" | "write" | "hide" | "scratch";

/** System files that only matter to a run as root. */
const SYSTEM_SECRETS = ["/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private"];
/** Each is a mount, and bubblewrap takes 9,000 arguments. */
const MAX_PATHS = 2_000;

/** The file system as a command sees it, in real paths. The nearest entry at or above a path decides. */
export class View {
  readonly #sights = new Map<string, Sight>();
  /** Symlinks by which shown paths are known, and where they lead. */
  readonly aliases = new Map<string, string>();
  /** Symlinks in writable folders that must stay as they are. */
  readonly guardedLinks = new Set<string>();

  /** Outermost first. */
  entries(): [path: string, sight: Sight][] {
    return [...this.#sights].sort(([a], [b]) => a.length - b.length);
  }

  sightOf(path: string): Sight | undefined {
    return this.#sights.get(lineage(path).find((above) => this.#sights.has(above)) ?? "");
  }

  shows(path: string): boolean {
    const sight = this.sightOf(path);
    return sight === "read" || sight === "write";
  }

  scratch(path: string): void {
    const real = realPathOf(path);
    if (real === "/" || !existsSync(real)) return;
    this.#sights.set(real, "scratch");
    if (real !== path) this.aliases.set(path, real);
  }

  /** Shows a path if it exists, and takes away nothing that is allowed already. */
  show(path: string, sight: "read" | "write"): void {
    if (!existsSync(path)) return;
    const real = realPathOf(path);
    if (real !== path) this.aliases.set(path, real);
    if (sight === "write") this.#replaceUnder(real, ["read"], sight);
    if (sight === "write" || !this.shows(real)) this.#sights.set(real, sight);
  }

  /** Hides a path. With `wholly`, also whatever was shown under it. */
  hide(path: string, wholly: boolean): void {
    const real = realPathOf(path);
    if (!existsSync(real)) return;
    if (this.shows(real)) this.#sights.set(real, "hide");
    if (wholly) this.#replaceUnder(real, ["read", "write"], "hide");
  }

  /** Makes a path read-only, whether or not it exists. */
  freeze(path: string): void {
    for (const part of lineage(path).filter(linkTarget)) {
      const link = join(realPathOf(dirname(part)), part.slice(dirname(part).length));
      if (this.sightOf(link) === "write") this.guardedLinks.add(link);
    }
    const real = realPathOf(path);
    if (this.sightOf(real) === "write") this.#sights.set(real, "read");
    this.#replaceUnder(real, ["write"], "read");
  }

  #replaceUnder(folder: string, old: Sight[], sight: Sight): void {
    for (const [path, inner] of this.#sights) {
      if (old.includes(inner) && isWithin(path, folder)) this.#sights.set(path, sight);
    }
  }
}

/** Works out what a command may see and change: first what is shown, then what rules take away. */
export async function viewOf(request: EnclosureRequest): Promise<View> {
  const { root, home, stateHome, confinement, env, signal } = request;
  const view = new View();
  const isGenuine = (path: string): boolean => !mayBeRedirected(path, request);
  const changeable = [root, ...confinement.writable.filter(isGenuine)];
  const granted = [...changeable, ...confinement.readable.filter(isGenuine)];

  for (const path of ["/tmp", "/var/tmp", "/run"]) view.scratch(path);
  if (!granted.some((folder) => isWithin(realPathOf(home), folder))) view.scratch(home);
  const needed = [...SYSTEM_FOLDERS, "/etc/resolv.conf", ...toolchainPaths(env, home, root), ...gitPaths(root, home)];
  for (const path of [...needed, ...granted].sort((a, b) => a.length - b.length)) view.show(path, "read");
  if (!confinement.readOnly) for (const path of changeable) view.show(path, "write");

  mkdirSync(stateHome, { recursive: true, mode: 0o700 });
  view.hide(stateHome, false);
  // What is granted inside the state folder, such as a worktree, shows through.
  for (const path of [...needed, ...granted]) {
    if (path !== stateHome && isWithin(path, stateHome)) view.show(path, "read");
  }
  for (const path of SYSTEM_SECRETS) view.hide(path, true);

  const find = (globs: string[], isVisible: (path: string) => boolean): Promise<string[]> =>
    findMatches(globs, granted, (path) => isVisible(realPathOf(path)), signal);
  const hidden = await find(confinement.hidden, (path) => view.shows(path));
  const frozen = confinement.readOnly ? [] : await find(confinement.frozen, (path) => view.sightOf(path) === "write");
  if (hidden.length + frozen.length + confinement.protectedPaths.length > MAX_PATHS) {
    throw new Refusal(
      `Over ${MAX_PATHS} separate paths are denied or protected, more than the sandbox takes. The user can deny whole folders instead, or start in a subfolder.`,
    );
  }
  for (const path of hidden) view.hide(path, true);
  for (const path of [
    // A worktree lies inside the state folder, which is itself protected.
    ...confinement.protectedPaths.filter((path) => !isWithin(root, realPathOf(path))),
    ...confinement.frozen.flatMap((glob) => literalOf(glob) ?? []),
    ...frozen,
  ]) {
    view.freeze(path);
  }
  return view;
}

/** Whether a granted path leads through a symlink that an earlier command could have made, to see or change more. */
function mayBeRedirected(path: string, { root, project, confinement }: EnclosureRequest): boolean {
  return lineage(path).some(
    (part) =>
      linkTarget(part) &&
      [root, project, ...confinement.writable].some((folder) => isWithin(dirname(part), folder)) &&
      !confinement.protectedPaths.some((guarded) => isWithin(part, guarded)),
  );
}

/** What git reads outside a workspace that is a subfolder or a linked worktree. */
function gitPaths(root: string, home: string): string[] {
  const userIgnores = join(home, ".config/git/ignore");
  const repository = repositoryOf(root);
  // A repository of the whole home folder holds the user's dotfiles, and is no part of the project.
  if (!repository || (repository.top !== root && isWithin(realPathOf(home), repository.top))) return [userIgnores];
  const { top, gitDir, commonDir } = repository;
  const above = lineage(dirname(root)).filter((folder) => isWithin(folder, top));
  const rules = above.flatMap((folder) => [join(folder, ".gitignore"), join(folder, ".gitattributes")]);
  return [userIgnores, join(top, ".git"), commonDir, gitDir, ...rules.filter((file) => !linkTarget(file))];
}
