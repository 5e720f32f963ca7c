import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Role } from "../core/role.ts";
import { UsageError } from "../core/usage-error.ts";
import { BUILT_IN_ROLES } from "./built-in-roles.ts";
import type { McpServer } from "./definitions.ts";
import { admitServer } from "./mcp-servers.ts";
import type { Source } from "./origin.ts";
import type { RoleFile } from "./role-file.ts";
import { limitedReader } from "./text-file.ts";

const MAX_ENTRIES = 20_000;
const MAX_TOTAL_MIB = 64;

/**
 * The built-in roles and those in these folders. Of two with one name, the later wins. Servers that roles define are
 * added to `mcpServers`.
 */
export async function loadRoles(folders: Source[], mcpServers: Map<string, McpServer>): Promise<Role[]> {
  const roles = new Map(BUILT_IN_ROLES.map((role) => [role.name, structuredClone(role)]));
  const files = new Map<string, RoleFile>();
  const sources = agentFiles(folders);
  if (sources.length === 0) return [...roles.values()];

  const { readRoleFile } = await import("./role-file.ts");
  const readText = limitedReader("agent files", MAX_TOTAL_MIB);
  for (const source of sources) {
    const { path, origin } = source;
    const stem = basename(path).toLowerCase().replace(/\.md$/, "");
    const read = origin.attempt(path, () => ({ file: readRoleFile(readText(path), source) }));
    if (!read) disarm(roles.get(stem), source);
    else if (read.file) {
      const key = read.file.role.name.toLowerCase();
      replace(roles.get(key), read.file);
      roles.set(key, read.file.role);
      files.set(key, read.file);
    } else if (stem !== "readme") origin.report(path, "skipped: it has no header with a name or a description");
  }
  for (const file of files.values()) if (file.servers.length > 0) await attachServers(file, mcpServers);
  return [...roles.values()];
}

/** Every Markdown file below the folders, once, in order. */
function agentFiles(folders: Source[]): Source[] {
  const seen = new Set<string>();
  const files: Source[] = [];
  let entries = 0;

  function visit({ path, origin }: Source, real: string): void {
    if (seen.has(real)) return;
    seen.add(real);
    if (statSync(real).isDirectory()) visitFolder({ path, origin }, real);
    else if (/\.md$/i.test(path)) files.push({ path, origin });
    else if (/\.ya?ml$/i.test(path)) origin.report(path, "skipped: an agent file is Markdown with a header");
  }

  function visitFolder({ path: folder, origin }: Source, realFolder: string): void {
    const found = readdirSync(realFolder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const entry of found) {
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      if (++entries > MAX_ENTRIES) throw new UsageError(`the rest of it, past ${MAX_ENTRIES} files and folders`);
      const path = join(folder, entry.name);
      const real = entry.isSymbolicLink() ? origin.reach(path) : join(realFolder, entry.name);
      if (real) origin.attempt(path, () => visit({ path, origin }, real));
    }
  }

  for (const { path, origin } of folders) {
    const real = origin.reach(path);
    if (real) origin.attempt(path, () => visit({ path, origin }, real));
  }
  return files;
}

/** A broken file may have been meant to narrow the role that it is named after. */
function disarm(role: Role | undefined, { path, origin }: Source): void {
  if (!role) return;
  role.tools = [];
  origin.report(path, `until it is fixed or removed, the role "${role.name}" (${role.source}) gets no tools`);
}

function replace(earlier: Role | undefined, { role, path, origin }: RoleFile): void {
  if (!earlier) return;
  if (earlier.source !== "built-in") origin.report(path, `replaces the role "${earlier.name}" of ${earlier.source}`);
  if (earlier.permissionMode !== "plan" || role.permissionMode === "plan") return;
  const what = `replaces the read-only role "${earlier.name}" with one that is not read-only`;
  if (!origin.permits(path, what)) role.permissionMode = "plan";
}

async function attachServers(file: RoleFile, mcpServers: Map<string, McpServer>): Promise<void> {
  const { role, path, origin } = file;
  role.mcpServers = [];
  for (const [name, written] of file.servers) {
    const known = mcpServers.get(name);
    if (written === undefined) {
      if (known?.shared) role.mcpServers.push(name);
      else origin.report(path, `mcpServers: no shared server called "${name}" was loaded`);
      continue;
    }
    const { readInlineServer } = await import("./settings-file.ts");
    const checked = readInlineServer(name, written, file);
    const server = checked && admitServer(name, checked, file, false);
    if (!server) continue;
    // Rules know a server by its name, so a second one cannot be given another.
    if (known && !isDeepStrictEqual({ ...known, shared: false }, server)) {
      origin.report(path, `mcpServers: "${name}" not applied: a different server has that name`);
      continue;
    }
    mcpServers.set(name, known ?? server);
    role.mcpServers.push(name);
  }
}
