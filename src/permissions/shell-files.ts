import { posix } from "node:path";
import type { Access, Caller } from "./access.ts";
import { isInside } from "./path-pattern.ts";
import { readingOf } from "./read-only-commands.ts";
import { readShellLine, type ShellLine } from "./shell-line.ts";
import type { ShellWord } from "./shell-wrappers.ts";

export type FileAccess = Extract<Access, { kind: "read" | "write" }>;

/** The files that a line redirects to or from, and that its known read-only programs are given. */
export interface ShellFiles {
  accesses: FileAccess[];
  /** A redirect's file cannot be told from the line. */
  lostRedirect: boolean;
  /** Nor can some argument's. */
  lostArgument: boolean;
}

const MAX_FOLDERS = 16;
const MAX_FILES = 4096;

/** The absolute paths that deciding this command looks at. Their real paths go into the access's `realPaths`. */
export function pathsNamed(command: string, caller: Caller): string[] {
  return [...new Set(filesOf(readShellLine(command), caller).accesses.map(({ path }) => path))];
}

export function filesOf(line: ShellLine, caller: Caller, realPaths: Record<string, string> = {}): ShellFiles {
  const { folders, certain } = workingFolders(line, caller);
  const accesses: FileAccess[] = [];
  const locate = (kind: FileAccess["kind"], word: ShellWord): boolean => {
    if (word.form !== "fixed" || accesses.length > MAX_FILES) return false;
    const named = pathOf(word, caller);
    for (const path of new Set(folders.map((folder) => posix.resolve(folder, named)))) {
      // Rules about `edit` as a whole cover a redirect, while denying the `read` tool does not take `cat` away.
      accesses.push({ kind, tool: kind === "write" ? "edit" : "bash", path, realPath: realPaths[path] ?? path });
    }
    return !climbs(named) && (certain || posix.isAbsolute(named));
  };
  const redirects = line.redirects.map(({ kind, target }) => locate(kind, target));
  const args = line.commands.flatMap((command) => readingOf(command)?.files ?? []).map((word) => locate("read", word));
  return { accesses, lostRedirect: redirects.includes(false), lostArgument: args.includes(false) };
}

/** Whether the sandbox gives each command its own empty copy of the path's folder. */
export function isScratch(path: string, caller: Caller, granted: string[]): boolean {
  return isInside("/tmp", path) && ![caller.root, ...granted].some((folder) => isInside(folder, path));
}

/** Every folder that a command of the line may run in, as a `cd` may fail or be undone by a subshell. */
function workingFolders(line: ShellLine, caller: Caller): { folders: string[]; certain: boolean } {
  let folders = [caller.root ?? "/"];
  let certain = true;
  for (const { words } of line.commands) {
    const [name, target] = words;
    if (!/^(cd|pushd|popd)$/.test(name?.value ?? "")) continue;
    if (words.length !== 2 || target?.form !== "fixed" || /^[-+]/.test(target.value) || folders.length >= MAX_FOLDERS) {
      certain = false;
      continue;
    }
    const path = pathOf(target, caller);
    folders = [...new Set([...folders, ...folders.map((folder) => posix.resolve(folder, path))])];
    if (line.repeats || climbs(path)) certain = false;
  }
  const runsElsewhere = line.commands.some(({ words }) => words.some((word) => /^-(exec|ok)dir$/.test(word.value)));
  return { folders, certain: certain && !runsElsewhere };
}

function pathOf({ text, value }: ShellWord, caller: Caller): string {
  return text.startsWith("~") ? caller.userHome + value.slice(1) : value;
}

/** `link/..` is the parent of the link's target, which the text does not tell. */
function climbs(path: string): boolean {
  return path.split("/").includes("..");
}
