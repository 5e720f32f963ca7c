import { posix } from "node:path";
import type { Caller } from "./access.ts";
import { ANY, matchesWildcard, type Wildcard } from "./wildcard.ts";

const MAX_ALTERNATIVES = 64;

/** One file or folder name, as characters and character classes. */
type NamePattern = Wildcard<string | RegExp>;

/** A path in gitignore syntax, cut into the plain folder that it starts with and the rest. */
export interface PathPattern {
  /** How it began: `//`, `~/`, `/`, `./`, or with none of them. */
  anchor: "absolute" | "home" | "slash" | "dot" | "none";
  folder: string;
  rest: string[];
  names: Wildcard<NamePattern>;
  /** It has no slash but a final one, so it matches at any depth. */
  floats: boolean;
}

/** Rules that restrict are read widely and rules that grant narrowly, so that doubt never opens anything. */
export type Effect = "grant" | "restrict";

/** One pattern for each `{a,b}` alternative. Throws a `SyntaxError` that says what is wrong. */
export function parsePathPatterns(text: string): PathPattern[] {
  if (text.startsWith("!")) throw new SyntaxError("a path cannot be negated with !");
  return expandBraces(text).map(parsePathPattern);
}

function expandBraces(text: string): string[] {
  let texts = [""];
  for (const [token] of text.matchAll(/\\.|\{[^{}\\]*\}|./gs)) {
    if (token === "{") throw new SyntaxError("braces must be closed, and cannot be nested");
    const choices = token.startsWith("{") && token.includes(",") ? token.slice(1, -1).split(",") : [token];
    texts = texts.flatMap((start) => choices.map((choice) => start + choice));
    if (texts.length > MAX_ALTERNATIVES) throw new SyntaxError(`it has over ${MAX_ALTERNATIVES} alternatives`);
  }
  return texts;
}

function parsePathPattern(text: string): PathPattern {
  const start = /^(\/\/|\/|~(?=\/|$)|\.(?=\.?(\/|$)))?/.exec(text)?.[0] ?? "";
  const anchor = ({ "//": "absolute", "/": "slash", "~": "home", ".": "dot" } as const)[start] ?? "none";
  const names = text
    .slice(anchor === "home" ? 1 : 0)
    .split("/")
    .filter(Boolean);
  const floats = anchor === "none" && names.length === 1;
  if (text.endsWith("/")) names.push("**");
  const firstWild = names.findIndex((name) => /[*?[]/.test(name.replace(/\\./gs, "")));
  const plain = anchor === "none" ? 0 : firstWild < 0 ? names.length : firstWild;
  const rest = names.slice(plain).filter((name) => name !== ".");
  if (rest.includes("..")) throw new SyntaxError(".. may only come at the start of a path");
  return { anchor, folder: plainText(names.slice(0, plain).join("/")), rest, names: rest.map(parseName), floats };
}

function parseName(name: string): NamePattern | typeof ANY {
  if (name === "**") return ANY;
  return (name.match(/\\.|\[[^\]]{1,255}\]|./gsu) ?? []).map((token) => {
    if (token === "*") return ANY;
    if (token === "?") return /./su;
    if (token === "[") throw new SyntaxError("a [ is not closed");
    return token.startsWith("[") ? new RegExp(token.replace(/^\[!/, "[^"), "u") : plainText(token);
  });
}

function plainText(text: string): string {
  return text.replace(/\\(.)/gs, "$1");
}

/** The pattern, for rules and for picomatch, that matches exactly this path. */
export function literalPath(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|"]/g, "\\$&");
}

/** The names that lead from `folder` down to `path`, if it lies there. */
export function namesBelow(folder: string, path: string): string[] | undefined {
  if (path === folder) return [];
  const prefix = folder.endsWith("/") ? folder : `${folder}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length).split("/") : undefined;
}

export function isInside(folder: string | null | undefined, path: string): boolean {
  return !!folder && namesBelow(folder, path) !== undefined;
}

/** The same file in the project, for a path in a worktree. Any other path stays as it is. */
export function inProject(path: string, { root, project }: Caller): string {
  const names = root && project ? namesBelow(root, path) : undefined;
  return names && project ? posix.join(project, ...names) : path;
}

/** The absolute folders that a pattern starts from. */
export function startsOf(pattern: PathPattern, effect: Effect, caller: Caller): string[] {
  const { root, project, userHome } = caller;
  const workspaces = [root, effect === "restrict" && project].filter((folder) => typeof folder === "string");
  const anchors = { absolute: ["/"], home: [userHome], slash: workspaces, dot: workspaces, none: workspaces };
  const starts = anchors[pattern.anchor].map((anchor) => posix.resolve(anchor, pattern.folder));
  // One slash means the workspace, but whoever denies /home/me/.ssh means the absolute path.
  const asAbsolute = posix.resolve("/", pattern.folder);
  const looksAbsolute = [...workspaces, userHome].some((folder) => isInside(folder, asAbsolute));
  return effect === "restrict" && pattern.anchor === "slash" && looksAbsolute ? [...starts, asAbsolute] : starts;
}

/** Whether the pattern matches the path or a folder above it. Granting a plain absolute path grants that path alone. */
export function matchesPath(pattern: PathPattern, path: string, effect: Effect, caller: Caller): boolean {
  const restricts = effect === "restrict";
  const exact = !restricts && pattern.anchor === "absolute" && pattern.rest.length === 0;
  const floats = pattern.floats || (restricts && pattern.anchor === "none");
  const names: Wildcard<NamePattern> = exact ? [] : floats ? [ANY, ...pattern.names, ANY] : [...pattern.names, ANY];
  // Some file systems ignore case, so restrictions do too.
  const fold = (text: string): string => (restricts ? text.toLowerCase() : text);
  const fitsCharacter = (part: string | RegExp, character: string): boolean =>
    typeof part === "string"
      ? fold(part) === fold(character)
      : part.test(character) || (restricts && new RegExp(part, "iu").test(character));

  const starts = startsOf(pattern, effect, caller);
  if (restricts && floats && !starts.some((start) => isInside(start, path))) starts.push("/");
  return starts.some((start) =>
    [...new Set([path, inProject(path, caller)])].some((form) => {
      const depth = namesBelow(fold(start), fold(form))?.length;
      if (depth === undefined) return false;
      const below = depth === 0 ? [] : form.split("/").slice(-depth);
      return matchesWildcard(names, below, (part, name) => matchesWildcard(part, [...name], fitsCharacter));
    }),
  );
}
