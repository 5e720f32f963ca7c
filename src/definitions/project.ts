import { join, resolve } from "node:path";
import { type Role, sameName } from "../core/role.ts";
import { UsageError } from "../core/usage-error.ts";
import { isInside } from "../permissions/path-pattern.ts";
import type { Definitions, Problem, Skill } from "./definitions.ts";
import { enclosingFolders, restrictionsOf } from "./enclosing.ts";
import { instructionSources, loadInstructions } from "./instructions.ts";
import { mergeSettings } from "./merge-settings.ts";
import { Findings, Origin, type Source } from "./origin.ts";
import { exists, isFolder, realPath, resolveWritten } from "./paths.ts";
import { loadRoles } from "./role-folders.ts";
import type { Settings } from "./settings.ts";
import type { SettingsFile, SettingsSource } from "./settings-file.ts";
import { loadSkills } from "./skills.ts";
import { alwaysAllowed, recordedTrust, recordTrust } from "./trust.ts";

export interface ProjectOptions {
  /** Without a folder, only the user's Teamloom settings, the built-in roles and `agentDirs` load. */
  cwd: string | null;
  stateHome: string;
  userHome: string;
  /** Further folders of agent files, relative to `cwd`. Those outside the project count as the user's own. */
  agentDirs?: string[];
  /** Deny rules of the run that no file holds, so that instructions cannot import what they hide. */
  deny?: string[];
  /** `false` leaves out `~/.claude`, `~/.a3s`, and all of the state home but its settings. */
  personalFiles?: boolean;
  /**
   * For other people's sessions on a server. The operator's settings then grant and run nothing, and nothing personal
   * or above the workspace is read.
   */
  hosted?: boolean;
  /** What the project may use to widen access: what `trustProject` recorded, everything, or nothing. */
  trust: "recorded" | "all" | "none";
}

export interface Project {
  settings: Settings;
  definitions: Definitions;
  problems: Problem[];
  /** What the project uses to widen access, and was left out. */
  untrusted: Problem[];
}

/** The origins of a load. `project` is absent without a workspace. */
interface Origins {
  claude: Origin;
  a3s: Origin;
  teamloom: Origin;
  project?: Origin;
  enclosing: Origin[];
  personal: boolean;
  hosted: boolean;
}

/** Reads the user's and the project's files. A fault in settings that cannot safely be skipped is a `UsageError`. */
export async function loadProject(options: ProjectOptions): Promise<Project> {
  const { cwd, stateHome, trust } = options;
  const recorded = trust === "recorded" && cwd !== null ? recordedTrust({ cwd, stateHome }) : undefined;
  const findings = new Findings((fingerprint) => trust === "all" || (recorded?.has(fingerprint) ?? false));
  const loaded = await load(options, findings);
  const untrusted = [...findings.widenings.values()].filter(({ granted }) => !granted);
  return { ...loaded, problems: findings.problems, untrusted: untrusted.map(asProblem) };
}

/** Trusts all that the project now uses to widen access, in place of what was trusted before, and lists it. */
export async function trustProject(options: Omit<ProjectOptions, "trust"> & { cwd: string }): Promise<Problem[]> {
  const findings = new Findings(() => true);
  await load(options, findings);
  await recordTrust(options, [...findings.widenings.keys()]);
  return [...findings.widenings.values()].map(asProblem);
}

async function load(
  options: Omit<ProjectOptions, "trust">,
  findings: Findings,
): Promise<Pick<Project, "settings" | "definitions">> {
  const origins = originsOf(options, findings);
  const { claude, teamloom, project, personal, hosted } = origins;
  const { settings, hooks, mcpServers, agentDirs } = mergeSettings(await readSettings(origins));
  const givenDirs = (options.agentDirs ?? []).map((folder) => givenAgentDir(folder, origins));
  if (!project) {
    const roles = await loadRoles(givenDirs, mcpServers);
    return {
      settings,
      definitions: { roles, instructions: [], skills: [], mcpServers: Object.fromEntries(mcpServers), hooks },
    };
  }

  const { policy } = settings;
  const always = hosted ? [] : alwaysAllowed({ cwd: project.root, stateHome: options.stateHome });
  policy.allow = [...new Set([...policy.allow, ...always])];
  const roles = await loadRoles([...foldersNamed("agents", origins, project), ...agentDirs, ...givenDirs], mcpServers);
  const skills = await loadSkills(foldersNamed("skills", origins, project));
  for (const role of roles) resolveSkills(role, skills, findings);
  const written = instructionSources(project).filter(({ path }) => !hosted || isInside(project.root, path));
  const instructions = loadInstructions(
    [...(personal ? [within(claude, "CLAUDE.md"), within(teamloom, "AGENTS.md")] : []), ...written],
    { rules: [...policy.deny, ...policy.ask, ...(options.deny ?? [])], project, stateHome: teamloom.root },
  );
  return { settings, definitions: { roles, instructions, skills, mcpServers: Object.fromEntries(mcpServers), hooks } };
}

function originsOf(options: Omit<ProjectOptions, "trust">, findings: Findings): Origins {
  const { cwd, stateHome, userHome, personalFiles = true, hosted = false } = options;
  if (cwd !== null && !isFolder(cwd)) throw new UsageError(`${cwd} is not a folder.`);
  const home = realPath(userHome);
  const teamloom = new Origin("user", realPath(stateHome), home, findings);
  const project = cwd === null ? undefined : new Origin("project", realPath(cwd), home, findings);
  return {
    claude: teamloom.at(join(home, ".claude")),
    a3s: teamloom.at(join(home, ".a3s")),
    teamloom,
    personal: personalFiles && !hosted,
    hosted,
    project,
    enclosing: project && !hosted ? enclosingFolders(project) : [],
  };
}

async function readSettings({
  claude,
  teamloom,
  project,
  enclosing,
  personal,
  hosted,
}: Origins): Promise<SettingsFile[]> {
  const own: SettingsSource = { ...within(teamloom, "settings.json"), format: "teamloom" };
  const sources: SettingsSource[] = project
    ? [
        ...(personal ? [{ ...within(claude, "settings.json"), format: "claude" } as const] : []),
        own,
        { ...within(project, ".mcp.json"), format: "mcp" },
        ...[...enclosing, project].flatMap((folder): SettingsSource[] => [
          { ...within(folder, ".claude/settings.json"), format: "claude" },
          { ...within(folder, ".claude/settings.local.json"), format: "claude" },
          { ...within(folder, ".teamloom/settings.json"), format: "teamloom" },
        ]),
      ]
    : [own];

  const files = new Map<string, SettingsFile>();
  for (const source of sources) {
    const { path, origin, format } = source;
    // Settings are read wherever a link leads, since their deny rules apply even without trust. A host's files are not.
    if (!(format === "mcp" || (hosted && origin === project) ? origin.reach(path) : exists(path))) continue;
    // While another run's command is under way, the sandbox holds a missing one's place with a folder.
    if (format === "mcp" && isFolder(path)) continue;
    // In the home folder the project's files are the user's.
    const key = `${format} ${realPath(path)}`;
    if (!files.has(key)) files.set(key, (await import("./settings-file.ts")).readSettingsFile(source));
  }
  return [...files.values()].map((file) => {
    if (enclosing.includes(file.origin)) return restrictionsOf(file);
    return hosted && file.origin === teamloom ? withoutGrants(file) : file;
  });
}

function withoutGrants(file: SettingsFile): SettingsFile {
  const {
    permissions,
    sandbox: _sandbox,
    hooks: _hooks,
    mcpServers: _servers,
    agentDirs: _dirs,
    ...kept
  } = file.written;
  return { ...file, written: { ...kept, permissions: { deny: permissions?.deny, ask: permissions?.ask } } };
}

function foldersNamed(
  name: string,
  { claude, a3s, teamloom, enclosing, personal }: Origins,
  project: Origin,
): Source[] {
  const inside = (origin: Origin): Source[] =>
    [".claude", ".a3s", ".teamloom"].map((folder) => within(origin, join(folder, name)));
  // Agents may read a skill's folder, so above the workspace a link that leaves the skills needs trust.
  const above = enclosing
    .flatMap(inside)
    .map(({ path, origin }) => ({ path, origin: name === "skills" ? origin.at(path) : origin }));
  const folders = [
    ...(personal ? [claude, a3s, teamloom] : []).map((origin) => within(origin, name)),
    ...above,
    ...inside(project),
  ].filter(({ path }) => exists(path));
  const reals = folders.map(({ path }) => realPath(path));
  return folders.filter(({ path }, index) => reals.indexOf(realPath(path)) === index);
}

function givenAgentDir(folder: string, { teamloom, project }: Origins): Source {
  const path = resolveWritten(folder, project?.root ?? resolve(), teamloom.userHome);
  if (!exists(path)) throw new UsageError(`agentDirs: ${path} does not exist.`);
  if (project && [path, realPath(path)].some((form) => isInside(project.root, form))) return { path, origin: project };
  return { path, origin: teamloom.at(project?.root ?? path) };
}

function within(origin: Origin, name: string): Source {
  return { path: join(origin.root, name), origin };
}

function resolveSkills(role: Role, skills: Skill[], findings: Findings): void {
  role.skills &&= role.skills.flatMap((name) => {
    const skill = skills.find((candidate) => sameName(candidate.name, name));
    if (!skill) findings.report(role.source, `skills: none is called ${name}`);
    return skill ? [skill.name] : [];
  });
}

function asProblem({ path, message }: Problem): Problem {
  return { path, message };
}
