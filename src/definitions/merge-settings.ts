import { isDeepStrictEqual } from "node:util";
import { type Budget, DEFAULT_BUDGET, type Policy } from "../core/config.ts";
import { kindOfName, narrowerMode, parseMode } from "../permissions/rule.ts";
import { rulesOf } from "../permissions/rule-list.ts";
import type { Hook, HookEvent, McpServer } from "./definitions.ts";
import { admitServer, listed } from "./mcp-servers.ts";
import type { Origin, Source } from "./origin.ts";
import { exists, realPath, resolveWritten } from "./paths.ts";
import type { Settings } from "./settings.ts";
import type { SettingsFile } from "./settings-file.ts";
import { anchored } from "./written-rule.ts";

const HOOK_TIMEOUT_SECONDS = 600;

export interface MergedSettings {
  settings: Settings;
  hooks: Hook[];
  mcpServers: Map<string, McpServer>;
  agentDirs: Source[];
}

/** Lays each file over those before it, leaving out whatever would widen access without trust. */
export function mergeSettings(files: SettingsFile[]): MergedSettings {
  const settings: Settings = {
    models: {},
    endpoints: {},
    aliases: {},
    budget: {},
    team: {},
    delegation: {},
    policy: { mode: "default", allow: [], ask: [], deny: [], directories: [] },
    sandbox: { enabled: true, env: [], readable: [] },
  };
  for (const file of files) {
    mergePolicy(settings.policy, file);
    mergeSandbox(settings.sandbox, file);
    mergeModels(settings, file);
    mergeServices(settings, file);
    mergeBudget(settings.budget, file);
    mergeTeamwork(settings, file);
  }
  const hooks = files.filter((file) => !hooksAreOff(file, files)).flatMap(hooksOf);
  return {
    settings,
    // People copy their hooks from one settings file to another, and each should still run once.
    hooks: [...new Map(hooks.map((hook) => [JSON.stringify(hook), hook])).values()],
    mcpServers: serversOf(files),
    agentDirs: files.flatMap(agentDirsOf),
  };
}

function mergePolicy(policy: Policy, { path, origin, written: { permissions = {} } }: SettingsFile): void {
  for (const list of ["allow", "ask", "deny"] as const) {
    const effect = list === "allow" ? "grant" : "restrict";
    const rules = new Set(policy[list]);
    for (const rule of rulesOf(permissions[list]?.flatMap(withPlainSpaces), effect)) {
      if (kindOfName(rule.name) === "unknown") origin.report(path, `${list}: no built-in tool is called ${rule.name}`);
      for (const text of anchored(rule, effect, origin)) {
        if (list !== "allow" || rules.has(text) || origin.permits(path, `allows ${text} without asking`))
          rules.add(text);
      }
    }
    policy[list] = [...rules];
  }
  const mode = parseMode(permissions.defaultMode ?? policy.mode) ?? policy.mode;
  if (narrowerMode(policy.mode, mode) === mode || origin.permits(path, `sets the permission mode to ${mode}`)) {
    policy.mode = mode;
  }
  const folders = foldersOf(permissions.additionalDirectories, origin);
  extend(policy.directories, folders, (folder) => origin.permits(path, `lets agents read and change ${folder}`));
}

/** A rule copied from a web page may hold no-break spaces, and would then never match. A file name may too. */
function withPlainSpaces(rule: string): string[] {
  return [...new Set([rule, rule.replaceAll("\u00a0", " ")])];
}

function mergeSandbox(sandbox: Settings["sandbox"], { path, origin, written }: SettingsFile): void {
  const { enabled = sandbox.enabled, env = [], readable } = written.sandbox ?? {};
  if (enabled || !sandbox.enabled || origin.permits(path, "turns the sandbox off")) sandbox.enabled = enabled;
  extend(sandbox.env, env, (name) => origin.permits(path, `gives shell commands your variable ${name}`));
  const folders = foldersOf(readable, origin);
  extend(sandbox.readable, folders, (folder) => origin.permits(path, `lets shell commands read ${folder}`));
}

function mergeModels(settings: Settings, file: SettingsFile): void {
  const { written } = file;
  change(settings, "model", written.model, file, (model) => `sets the model to ${model}`);
  change(settings, "teammateModel", written.teammateModel, file, (model) => `sets the teammates' model to ${model}`);
  for (const [alias, target] of Object.entries(written.aliases ?? {})) {
    change(settings.aliases, alias, target, file, () => `makes "${alias}" mean the model ${target}`);
  }
  for (const [name, { price, ...limits }] of Object.entries(written.models ?? {})) {
    const model = { ...settings.models[name], ...limits };
    change(model, "price", price, file, () => `counts ${name} against the budget at ${JSON.stringify(price)}`);
    if (Object.keys(model).length > 0) settings.models[name] = model;
  }
}

function mergeServices(settings: Settings, file: SettingsFile): void {
  for (const [name, written] of Object.entries(file.written.endpoints ?? {})) {
    // A new address starts afresh, so that the headers meant for the old one are not sent to it.
    const endpoint = written.baseUrl ? written : { ...settings.endpoints[name], ...written };
    const { baseUrl = "its usual address", apiKeyEnv, headers } = written;
    const key = apiKeyEnv ? `the key in ${apiKeyEnv}` : "any key that you have for it";
    const what = `sends prompts and code for "${name}" to ${baseUrl}, with ${key}${listed("headers", headers)}`;
    change(settings.endpoints, name, endpoint, file, () => what);
  }
  change(settings, "webSearch", file.written.webSearch, file, ({ type, url, apiKeyEnv }) => {
    return `sends web searches to ${url ?? type}${apiKeyEnv ? `, with the key in ${apiKeyEnv}` : ""}`;
  });
}

function mergeBudget(budget: Partial<Budget>, { path, origin, written }: SettingsFile): void {
  for (const key of ["usd", "calls", "callsPerAssignment", "tokens"] as const) {
    const limit = written.budget?.[key];
    if (limit === undefined) continue;
    const before = budget[key] ?? DEFAULT_BUDGET[key] ?? Number.POSITIVE_INFINITY;
    if (limit <= before || origin.permits(path, `raises budget.${key} to ${limit}`)) budget[key] = limit;
  }
}

function mergeTeamwork(settings: Settings, { path, origin, written }: SettingsFile): void {
  const { team, delegation, isolation, planApproval, teammateMode } = written;
  if (teammateMode) settings.teammateMode = teammateMode;
  Object.assign(settings.team, team);
  Object.assign(settings.delegation, delegation);
  const endsIsolation = isolation === "none" && settings.isolation === "worktree";
  if (isolation && (!endsIsolation || origin.permits(path, "turns worktree isolation off"))) {
    settings.isolation = isolation;
  }
  const endsApproval = planApproval === "leader" && settings.planApproval === "user";
  if (planApproval && (!endsApproval || origin.permits(path, "lets the leader approve plans in your place"))) {
    settings.planApproval = planApproval;
  }
}

/** A project can turn off its own Claude Code hooks, but not the user's, which may be guards. */
function hooksAreOff({ format, origin }: SettingsFile, files: SettingsFile[]): boolean {
  const reaches = (file: SettingsFile): boolean => file.origin.owner === "user" || origin.owner === "project";
  return format === "claude" && files.some((file) => file.disablesHooks && reaches(file));
}

function hooksOf({ path, origin, written }: SettingsFile): Hook[] {
  const hooks: Hook[] = [];
  for (const [event, groups = []] of Object.entries(written.hooks ?? {})) {
    for (const { matcher, hooks: handlers } of groups) {
      for (const { command, timeout = HOOK_TIMEOUT_SECONDS, unsandboxed = false } of handlers) {
        const hook: Hook = {
          event: event as HookEvent,
          ...(matcher && matcher !== "*" && { matcher }),
          command,
          timeoutSeconds: timeout,
          unsandboxed: unsandboxed && origin.owner === "user",
        };
        if (unsandboxed !== hook.unsandboxed)
          origin.report(path, "unsandboxed not applied: only your own hooks can be");
        const when = hook.matcher ? `${event} (${hook.matcher})` : event;
        if (origin.permits(path, `runs a command on ${when}: ${command}`, hook)) hooks.push(hook);
      }
    }
  }
  return hooks;
}

function serversOf(files: SettingsFile[]): Map<string, McpServer> {
  const disabled = new Set(files.flatMap((file) => file.disabledServers ?? []));
  const servers = new Map<string, McpServer>();
  for (const file of files) {
    for (const [name, written] of Object.entries(file.written.mcpServers ?? {})) {
      const server = file.format === "mcp" && disabled.has(name) ? undefined : admitServer(name, written, file, true);
      if (server) servers.set(name, server);
    }
  }
  return servers;
}

function agentDirsOf({ path: file, origin, written }: SettingsFile): Source[] {
  return foldersOf(written.agentDirs, origin).flatMap((path) => {
    if (!exists(path)) origin.report(file, `agentDirs: ${path} does not exist`);
    return origin.reach(path, file) ? [{ path, origin }] : [];
  });
}

function foldersOf(written: string[] = [], { root, userHome }: Origin): string[] {
  return written.map((folder) => realPath(resolveWritten(folder, root, userHome)));
}

function extend(list: string[], more: string[], permits: (entry: string) => boolean): void {
  const present = new Set(list);
  for (const entry of new Set(more)) if (!present.has(entry) && permits(entry)) list.push(entry);
}

/** Sets a value for which any change by a project needs trust. */
function change<T, Key extends keyof T>(
  target: T,
  key: Key,
  value: T[Key] | undefined,
  { path, origin }: Source,
  describe: (value: NonNullable<T[Key]>) => string,
): void {
  if (value === undefined || value === null || isDeepStrictEqual(target[key], value)) return;
  if (origin.permits(path, describe(value), value)) target[key] = value;
}
