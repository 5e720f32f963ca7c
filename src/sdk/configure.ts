import { resolve } from "node:path";
import {
  type Budget,
  DEFAULT_BUDGET,
  DEFAULT_DELEGATION,
  DEFAULT_TEAM_SIZE,
  type Policy,
  type RunConfig,
} from "../core/config.ts";
import { type Role, sameName } from "../core/role.ts";
import { derivedId } from "../core/state.ts";
import type { Usage } from "../core/usage.ts";
import { UsageError } from "../core/usage-error.ts";
import { BUILT_IN_ROLES } from "../definitions/built-in-roles.ts";
import type { Definitions, Problem } from "../definitions/definitions.ts";
import { loadProject, type Project } from "../definitions/project.ts";
import { findRole } from "../definitions/roles.ts";
import type { Settings } from "../definitions/settings.ts";
import { chooseModel, type ModelChoice, resolveModel } from "../models/choice.ts";
import { parseMode } from "../permissions/rule.ts";
import type { Catalogue } from "../store/catalogue.ts";
import { definitionsKey } from "../store/definitions.ts";
import { type Cast, noSuchRole } from "./cast.ts";
import { homesOf } from "./homes.ts";
import type { SessionOptions } from "./options.ts";
import type { Setup } from "./setup.ts";
import { autoTasks, steered } from "./steering.ts";

export interface Sources {
  cwd: string | null;
  cast: Cast;
  options: SessionOptions;
  catalogue: Catalogue;
  /** For a session that is continued. */
  stored?: { config: RunConfig; usage: Usage };
}

const BUILT_IN: Definitions = { roles: [...BUILT_IN_ROLES], instructions: [], skills: [], hooks: [], mcpServers: {} };

/** Each choice is the caller's, else what the session remembers, else the role's, else from settings, else the default. */
export async function configure(sources: Sources): Promise<Setup> {
  const { cwd, cast, options, catalogue, stored } = sources;
  const before = stored?.config;
  if (before?.needsHost && !cast.hasFunctions) {
    throw new UsageError(
      "This session uses tools or models of the program that started it. Resume it from that program.",
    );
  }
  const { project, trusted } = await loadTrusted(sources);
  const { settings, problems, untrusted } = project;
  // Until a model has been called, nothing rests on the definitions, and a queued session's files may have come since.
  const frozen =
    before && stored.usage.calls > 0 && options.trust !== true
      ? await catalogue.thaw<Definitions>(before.definitions)
      : undefined;
  const found = options.builtInOnly ? BUILT_IN : project.definitions;
  const defined = withRoles(frozen ?? withDefined(found, options.define), found.roles, sources, settings);

  const role = leaderRole(defined.roles, cast.leader.role ?? before?.agent ?? "default");
  const definitions = steered(defined, role, options);
  const fromRole = role.name === before?.agent ? undefined : role;
  const { why, ...models } = modelsFor(sources, fromRole, settings, problems);
  const config: RunConfig = {
    cwd,
    agent: role.name,
    ...models,
    addresses: { ...models.addresses, ...memberAddresses(sources, models.model, settings) },
    team: layered<RunConfig["team"]>(
      { mode: cwd ? "auto" : "off", size: DEFAULT_TEAM_SIZE },
      settings.team,
      before?.team,
      fromRole?.team,
      options.planningMode === "disabled" ? { mode: "off" } : undefined,
      options.team,
    ),
    delegation: {
      ...before?.delegation,
      ...layered(DEFAULT_DELEGATION, settings.delegation, before?.delegation, {
        maxDepth: options.maxDepth,
        maxParallel: options.maxParallelTasks,
      }),
      ...(options.autoDelegation && { maxPerTurn: autoTasks(options) }),
    },
    budget: budgetFor(sources, settings),
    policy: policyFor(sources, settings.policy),
    isolation: options.isolation ?? fromRole?.isolation ?? before?.isolation ?? settings.isolation ?? "none",
    planApproval: options.planApproval ?? before?.planApproval ?? settings.planApproval ?? "leader",
    check: options.check ?? before?.check,
    definitions: definitionsKey(definitions),
    trusted,
    needsHost: cast.hasFunctions || undefined,
  };
  if (cwd === null && (config.check || options.isolation === "worktree")) {
    throw new UsageError("A check and worktree isolation need a session with a folder.");
  }
  return { config, whyModel: why, problems, untrusted, definitions, settings };
}

/** Trust that was given to one run lasts for its resumes, while the project asks for just the same. */
async function loadTrusted({ cwd, options, stored }: Sources): Promise<{ project: Project; trusted?: string }> {
  const deny = [...(stored?.config.policy.deny ?? []), ...(options.permissions?.deny ?? [])];
  const { agentDirs, hosted, personalFiles = false } = options;
  const where = { cwd, ...homesOf(options.env), agentDirs, hosted, personalFiles, deny };
  const project = await loadProject({ ...where, trust: options.trust === "recorded" ? "recorded" : "none" });
  const asked = derivedId(JSON.stringify(project.untrusted));
  if (!project.untrusted.length || (options.trust !== true && stored?.config.trusted !== asked)) return { project };
  return { project: await loadProject({ ...where, trust: "all" }), trusted: asked };
}

function withDefined(
  found: Definitions,
  { roles = [], skills = [], hooks = [], mcpServers }: SessionOptions["define"] = {},
): Definitions {
  return {
    ...found,
    roles: replacing(found.roles, roles),
    skills: replacing(found.skills, skills),
    hooks: [...found.hooks, ...hooks],
    mcpServers: { ...found.mcpServers, ...mcpServers },
  };
}

function replacing<Named extends { name: string }>(earlier: Named[], later: Named[]): Named[] {
  return [...earlier.filter(({ name }) => !later.some((one) => sameName(one.name, name))), ...later];
}

/** The definitions with the program's roles, and with a new leader's role if it was written since they were frozen. */
function withRoles(definitions: Definitions, onDisk: Role[], { cast, cwd }: Sources, settings: Settings): Definitions {
  const wanted = cast.leader.role;
  const newcomer = wanted && !findRole(definitions.roles, wanted) ? findRole(onDisk, wanted) : undefined;
  const kept = [...definitions.roles, ...(newcomer ? [newcomer] : [])]
    // The built-in roles work on files.
    .map((role) => (cwd === null && role.source === "built-in" ? { ...role, hidden: true } : role));
  // A file's unknown model falls back on its parent's, but in code it is a mistake to report.
  const own = cast.roles.map((role) =>
    role.model === undefined || role.model === "inherit"
      ? role
      : { ...role, model: chooseModel({ model: role.model, settings, env: {} }).model },
  );
  return { ...definitions, roles: replacing(kept, own) };
}

function leaderRole(roles: Role[], name: string): Role {
  const role = findRole(roles, name);
  if (role) return role;
  throw new UsageError(noSuchRole(roles, name));
}

function modelsFor(
  { cast, options, stored }: Sources,
  role: Role | undefined,
  settings: Settings,
  problems: Problem[],
): ModelChoice {
  const { model, teammateModel = stored?.config.teammateModel, baseUrl } = cast.leader;
  const wishes = {
    teammateModel,
    baseUrl,
    remembered: stored?.config.addresses,
    settings,
    env: options.env ?? process.env,
  };
  const remembered = stored?.config.model;
  if (model !== undefined) return chooseModel({ ...wishes, model });
  if (!role?.model)
    return { ...chooseModel({ ...wishes, model: remembered }), ...(remembered && { why: "as before" }) };

  // An alias such as `sonnet` means what it does for the provider that would be used without the role.
  const usual = role.model.includes("/") ? role.model : chooseModel({ ...wishes, model: remembered }).model;
  const { name, note } = resolveModel(role.model, usual, settings);
  if (note) problems.push({ path: role.source, message: note });
  return { ...chooseModel({ ...wishes, model: name }), why: `for the agent ${role.name}` };
}

/** A provider has one address in a tree. */
function memberAddresses({ cast }: Sources, leaderModel: string, settings: Settings): RunConfig["addresses"] {
  const addresses: RunConfig["addresses"] = {};
  for (const { model = leaderModel, baseUrl } of cast.addresses) {
    const wishes = { model, baseUrl, teammateModel: "inherit", settings, env: {} };
    for (const [provider, address] of Object.entries(chooseModel(wishes).addresses)) {
      if ((addresses[provider] ?? address).url !== address.url) {
        throw new UsageError(`The team has two base URLs for ${provider}. Make one a named endpoint in settings.`);
      }
      addresses[provider] = address;
    }
  }
  return addresses;
}

function budgetFor({ options, stored }: Sources, settings: Settings): Budget {
  const usual = layered<Budget>({ ...DEFAULT_BUDGET, tokens: undefined }, settings.budget);
  const budget = layered(usual, stored?.config.budget, options.budget);
  // Whoever gives more money means the run to go on, whichever limit stopped it.
  const outOfCalls = stored && stored.usage.calls >= budget.calls;
  if (outOfCalls && options.budget?.usd && !options.budget.calls) budget.calls = stored.usage.calls + usual.calls;
  return budget;
}

function policyFor({ cwd, options: { permissions = {} }, stored }: Sources, current: Policy): Policy {
  const before = stored?.config.policy;
  const given = { ...permissions, directories: permissions.directories?.map((path) => resolve(cwd ?? ".", path)) };
  const all = (key: Exclude<keyof Policy, "mode">): string[] => [
    ...new Set([before, current, given].flatMap((one) => one?.[key] ?? [])),
  ];
  const mode = (permissions.mode && parseMode(permissions.mode)) || (before ?? current).mode;
  return { mode, allow: all("allow"), ask: all("ask"), deny: all("deny"), directories: all("directories") };
}

/** For each key of `base`, the value of the last layer that has one. */
function layered<Shape extends object>(base: Shape, ...layers: (Partial<NoInfer<Shape>> | undefined)[]): Shape {
  const keys = Object.keys(base) as (keyof Shape)[];
  const entries = keys.map((key) => [key, layers.findLast((layer) => layer?.[key] !== undefined)?.[key] ?? base[key]]);
  return Object.fromEntries(entries);
}
