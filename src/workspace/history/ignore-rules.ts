import { readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import { git } from "./git.ts";
import { type RawPath, splitRecords, toRaw } from "./raw-path.ts";

const ALWAYS_IGNORED = ["node_modules", ".venv", "__pycache__"];

/** What decides, beside a folder's own .gitignore files, which of its files belong in a snapshot. */
export interface IgnoreRules {
  /** Patterns in .gitignore syntax, relative to the folder, weakest first. */
  patterns: string[];
  /** Files that belong whatever the patterns say. */
  tracked: RawPath[];
}

/** The patterns that hold in any folder: Teamloom's and the user's global ones. */
export async function globalPatterns(): Promise<string[]> {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = process.env;
  const env = { HOME: homedir(), XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL };
  const lookUp = ["config", "--global", "--includes", "--path", "core.excludesFile"];
  const named = (await git(lookUp, { cwd: "/", env, answers: [1, 128] })).output.toString().trim();
  const file = named || join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore");
  return [...ALWAYS_IGNORED, ...(await patternsIn(file))];
}

/**
 * The rules that the repository around `folder` adds, if there is one. These are the only git calls made in a
 * repository that is not ours: they read names, never content, so no filter has anything to run on.
 */
export async function repositoryRules(folder: string): Promise<IgnoreRules> {
  const none = { patterns: [], tracked: [] };
  const ask = async (...args: string[]): Promise<string> =>
    (await git(args, { cwd: folder, answers: [1, 128] })).output.toString().replace(/\n$/, "");
  const [exclude, prefix] = await Promise.all([
    ask("rev-parse", "--git-path", "info/exclude"),
    ask("rev-parse", "--show-prefix"),
  ]);
  if (!exclude) return none;
  const tracked = splitRecords((await git(["ls-files", "-z"], { cwd: folder, answers: [128] })).output);
  // A project that its repository ignores whole, as one of dotfiles does, stands on its own.
  if (prefix && tracked.length === 0 && (await ask("check-ignore", "--no-index", folder))) return none;

  const steps = prefix.split("/").slice(0, -1);
  let outer = resolve(folder, ...steps.map(() => ".."));
  let patterns = await patternsIn(resolve(folder, exclude));
  for (const step of steps) {
    patterns = [...patterns, ...(await patternsIn(join(outer, ".gitignore")))];
    patterns = patterns.flatMap((pattern) => seenFrom(toRaw(step), pattern));
    outer = join(outer, step);
  }
  return { patterns, tracked };
}

/** A pattern for exactly this path. */
export function literalPattern(path: RawPath): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`;
}

/** What a folder's pattern means inside its subfolder `name`. */
function seenFrom(name: string, pattern: string): string[] {
  if (!pattern.replace(/\/\s*$/, "").includes("/")) return [pattern];
  const [, negation, first, rest] = /^(!?)\/?([^/]+)\/(.+)$/.exec(pattern) ?? [];
  if (!first) return [];
  if (first === "**") return [pattern, ...seenFrom(name, `${negation}/${rest}`)];
  return picomatch.isMatch(name, first, { dot: true, nobrace: true, noext: true }) ? [`${negation}/${rest}`] : [];
}

async function patternsIn(file: string): Promise<string[]> {
  if (!(await stat(file).catch(() => undefined))?.isFile()) return [];
  return (await readFile(file, "latin1")).split(/\r?\n/).filter((line) => line && !line.startsWith("#"));
}
