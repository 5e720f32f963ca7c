import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename, dirname, join, relative } from "node:path";
import picomatch from "picomatch";
import { oneLine } from "../core/clip.ts";
import { Refusal } from "../core/refusal.ts";
import { inspect } from "./files.ts";
import { coveredBy, isWithin, type Location } from "./paths.ts";
import { repositoryOf } from "./repository.ts";

export interface Search {
  /** A folder or a file. */
  start: Location;
  /** A regular expression for lines. Without it, files are listed. */
  pattern?: string;
  /** Relative to `start`. Without a slash it matches names at any depth. */
  glob?: string;
  hidden: string[];
  stateHome: string;
  signal: AbortSignal;
}

/** A file under the name that the search started from, and for a matching line its number, a colon and its text. */
export interface Hit {
  path: string;
  line?: string;
}

const TIMEOUT_MS = 60_000;
const MAX_COLUMNS = 300;
/** Matching a glob takes time that grows steeply with its stars. */
const MAX_STARS = 6;

/** Finds files or lines with ripgrep, in the order of their paths. It stops when the caller does. */
export async function* search(request: Search): AsyncGenerator<Hit> {
  const { start, pattern, glob, stateHome, signal } = request;
  const isFolder = (await inspect(start)).isDirectory();
  const wanted = glob && isFolder ? globMatcher(glob) : () => true;
  const isHidden = coveredBy(request.hidden);
  const isShown = (realPath: string, path: string): boolean =>
    (isWithin(start.realPath, stateHome) || !isWithin(realPath, stateHome)) && ![realPath, path].some(isHidden);

  const cwd = isFolder ? start.realPath : dirname(start.realPath);
  const args = [
    ...["--no-config", "--no-messages", "--null", "--sort=path", "--hidden", "--glob=!.git"],
    // A line end in a name would let one record pass for two.
    "--glob=!*\n*",
    // Outside a repository, .gitignore files count too, but not those of folders that merely contain this one.
    ...(repositoryOf(cwd) ? [] : ["--no-require-git", "--no-ignore-parent"]),
    ...(cwd.split("/").includes("node_modules") ? [] : ["--glob=!node_modules/"]),
    ...extensionFilter(glob),
    ...(pattern === undefined ? ["--files"] : lineOptions(pattern)),
    "--",
    isFolder ? "." : `./${basename(start.realPath)}`,
  ];
  let last: { name: string; path: string | undefined } | undefined;
  for await (const record of ripgrep(args, cwd, pattern === undefined ? "\0" : "\n", signal)) {
    const [name = "", ...rest] = record.split("\0");
    // What is left without a NUL is a remark about a binary file.
    if (pattern !== undefined && rest.length === 0) continue;
    if (last?.name !== name) {
      const realPath = join(cwd, name);
      const below = relative(start.realPath, realPath);
      const path = join(start.path, below);
      last = { name, path: wanted(below) && isShown(realPath, path) ? path : undefined };
    }
    if (last.path) yield { path: last.path, line: rest.join(" ").replace(/\r$/, "") || undefined };
  }
}

/** Globs are matched here: given to ripgrep, they would override the ignore files. */
function globMatcher(glob: string): (path: string) => boolean {
  if (glob.split("/").some((part) => part.split(/\*+/).length > MAX_STARS) || glob.split("**").length > MAX_STARS) {
    throw new Refusal("That glob has too many stars. Use a simpler one.");
  }
  const negated = glob.startsWith("!");
  const plain = glob.slice(negated ? 1 : 0).replace(/(?<!\\)[()|+]/g, "\\$&");
  const matches = picomatch(plain.includes("/") ? plain : `**/${plain}`, { dot: true, noextglob: true });
  return (path) => matches(path) !== negated;
}

/** Spares ripgrep the files that the commonest kind of glob rules out anyway. */
function extensionFilter(glob = ""): string[] {
  const extension = /^[^!]*?(\.\w+)$/.exec(glob)?.[1];
  return extension ? [`--type-add=wanted:*${extension}`, "--type=wanted"] : [];
}

function lineOptions(pattern: string): string[] {
  if (pattern.includes("\0")) throw new Refusal("A pattern cannot hold a NUL character.");
  const columns = [`--max-columns=${MAX_COLUMNS}`, "--max-columns-preview"];
  return ["--with-filename", "--line-number", "--crlf", "--engine=auto", ...columns, `--regexp=${pattern}`];
}

async function* ripgrep(args: string[], cwd: string, end: string, signal: AbortSignal): AsyncGenerator<string> {
  const { rgPath } = await import("@vscode/ripgrep");
  const child = spawn(rgPath, args, { cwd, env: {}, stdio: ["ignore", "pipe", "pipe"], signal, timeout: TIMEOUT_MS });
  const closed = once(child, "close");
  closed.catch(() => {});
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    complaint = (complaint + text).slice(0, 2_000);
  });
  try {
    let rest = "";
    for await (const text of child.stdout.setEncoding("utf8")) {
      const records = (rest + text).split(end);
      rest = records.pop() ?? "";
      yield* records;
    }
    const [code] = await closed;
    if (code === null) throw new Refusal(`The search took over ${TIMEOUT_MS / 1000} s. Search a smaller folder.`);
    if (code === 2 && complaint) throw new Refusal(`The search failed: ${oneLine(complaint, 600)}`);
  } finally {
    child.kill("SIGKILL");
  }
}
