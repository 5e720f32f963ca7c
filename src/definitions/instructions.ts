import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { UsageError } from "../core/usage-error.ts";
import type { Caller } from "../permissions/access.ts";
import { isHiddenState } from "../permissions/places.ts";
import { rulesOf } from "../permissions/rule-list.ts";
import { matchesFile } from "../permissions/rule-match.ts";
import { DEFAULT_ROLE } from "./built-in-roles.ts";
import type { Definitions } from "./definitions.ts";
import type { Origin, Source } from "./origin.ts";
import { exists, isFile, isFolder, realPath, resolveWritten } from "./paths.ts";
import { limitedReader } from "./text-file.ts";

const MAX_TOTAL_MIB = 2;
const MAX_HOPS = 4;
const MAX_IMPORTS = 1000;
const FILE_NAMES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

/** What keeps files from agents, and so from imports: the run's deny and ask rules, and Teamloom's own state. */
interface Hiding {
  rules: string[];
  project: Origin;
  stateHome: string;
}

/** Where a project's instructions may be: in each folder from the file system's root down to the project. */
export function instructionSources(project: Origin): Source[] {
  const parent = dirname(project.root);
  const above = parent === project.root ? [] : instructionSources(project.at(parent));
  const files = [
    ...FILE_NAMES.map((name) => join(project.root, name)),
    ...ruleFiles(join(project.root, ".claude/rules")),
  ];
  return [...above, ...files.map((path) => ({ path, origin: project }))];
}

/** Claude Code's rule files. One that is meant for some paths only says so in its header, which models can read. */
function ruleFiles(folder: string): string[] {
  if (!isFolder(folder)) return [];
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? ruleFiles(path) : entry.name.endsWith(".md") ? [path] : [];
  });
}

/** Reads each file once, followed by those that it imports. */
export function loadInstructions(sources: Source[], hiding: Hiding): Definitions["instructions"] {
  const pathsByText = new Map<string, string>();
  const seen = new Set<string>();
  const readText = limitedReader("instructions", MAX_TOTAL_MIB);

  function read({ path, origin }: Source, real: string, imported: boolean): string {
    const leadsElsewhere = imported || (origin.owner === "project" && real !== path);
    if (leadsElsewhere && isHidden(path, hiding, origin)) throw new UsageError("agents may not read it freely");
    return readText(real).trim();
  }

  function load({ path, origin }: Source, importers: string[]): void {
    if (!exists(path) || seen.has(realPath(path))) return;
    const real = origin.reach(path, importers.at(-1));
    if (!real) return;
    seen.add(real);
    const text = origin.attempt(path, () => read({ path, origin }, real, importers.length > 0));
    if (!text) return;
    if (!pathsByText.has(text)) pathsByText.set(text, path);
    for (const imported of importsOf(text, dirname(real), { path, origin })) {
      if (importers.length < MAX_HOPS) load({ path: imported, origin }, [...importers, path]);
      else if (!seen.has(realPath(imported))) origin.report(imported, `skipped: over ${MAX_HOPS} imports deep`);
    }
  }

  for (const source of sources) load(source, []);
  return [...pathsByText].map(([text, path]) => ({ path, text }));
}

/** The files that `@path` names outside code. `@alice` and `@types/node` are not imports unless such a file exists. */
function importsOf(text: string, folder: string, { path, origin }: Source): string[] {
  const mentions = [...new Set(withoutCode(text).match(/(?<=^|[\s(*_])@(?:\\ |[^\s\0]){1,1024}/g))];
  if (mentions.length > MAX_IMPORTS) origin.report(path, `only its first ${MAX_IMPORTS} imports were followed`);
  return mentions.slice(0, MAX_IMPORTS).flatMap((mention) => {
    const written = mention.slice(1).replaceAll("\\ ", " ");
    const bare = written.replace(/#.*|[.,;:!?)*_"']{1,8}$/, "");
    const found = [written, bare].map((name) => resolveWritten(name, folder, origin.userHome)).find(isFile);
    if (!found && /\.md$/i.test(bare)) origin.report(path, `it imports ${bare}, which does not exist`);
    return found ? [found] : [];
  });
}

function withoutCode(markdown: string): string {
  let fence = "";
  const lines = markdown.split("\n").map((line) => {
    const marks = /^(`{3,}(?!.*`)|~{3,})/.exec(line.trimStart().slice(0, 200))?.[0];
    if (marks && !fence) fence = marks;
    else if (marks?.startsWith(fence)) fence = "";
    return fence ? "" : line.replace(/``.*?``|`[^`]*`/g, "");
  });
  return lines.join("\n");
}

function isHidden(path: string, { rules, project, stateHome }: Hiding, origin: Origin): boolean {
  const { root, userHome } = project;
  const caller: Caller = { role: DEFAULT_ROLE, root, userHome, stateHome, readable: [], sandboxed: false };
  const access = { kind: "read", tool: "read", path, realPath: realPath(path) } as const;
  if (origin.owner === "project" && isHiddenState(access.realPath, caller)) return true;
  return rulesOf(rules, "restrict").some((rule) =>
    [path, access.realPath].some((end) => matchesFile(rule, access, end, { effect: "restrict" }, caller)),
  );
}
