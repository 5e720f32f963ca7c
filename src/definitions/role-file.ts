import { basename, dirname } from "node:path";
import { oneLine } from "../core/clip.ts";
import { MAX_TEAM_SIZE } from "../core/config.ts";
import type { Role } from "../core/role.ts";
import { narrowerMode, parseMode } from "../permissions/rule.ts";
import { type Field, flagOf, headerKeys, nameOf, proseOf, readHeader } from "./header.ts";
import { isObject } from "./json-file.ts";
import type { Source } from "./origin.ts";
import { readRoleTools } from "./role-tools.ts";

const LIMITS = ["tools", "disallowedTools", "permissionMode", "readonly"];
const NOT_APPLIED = ["hooks", "memory", "background", "initialPrompt"];
const KEYS = headerKeys(
  [
    ...["name", "description", "model", "effort", "maxTurns", "skills", "mcpServers", "isolation", "color"],
    ...["confirmationInheritance", "multiagent", "hidden", ...LIMITS, ...NOT_APPLIED],
  ],
  {
    tool: "tools",
    allowedTools: "tools",
    disallowedTool: "disallowedTools",
    disallowTools: "disallowedTools",
    deniedTools: "disallowedTools",
    maxSteps: "maxTurns",
  },
  LIMITS,
);

export interface RoleFile extends Source {
  role: Role;
  /** Each server by name, with its definition if the file gives one. They are settled once every role is known. */
  servers: [name: string, written?: unknown][];
}

/** Reads an agent file, or gives `undefined` for Markdown that is not one. A broken one is a `UsageError`. */
export function readRoleFile(text: string, source: Source): RoleFile | undefined {
  const header = readHeader(text, KEYS);
  if (!header?.fields.some(({ key }) => key === "name" || key === "description")) return undefined;
  const keys = new RoleKeys(header.fields, source);
  const ignored = [...NOT_APPLIED.filter((key) => keys.field(key)), ...header.unknownKeys];
  if (ignored.length > 0) keys.report(`keys not applied: ${oneLine(ignored.join(", "), 500)}`);

  const role: Role = {
    name: nameOf(keys.field("name")?.value ?? keys.field("name")?.text ?? nameFromPath(keys, source.path)),
    description: proseOf(keys.field("description")),
    prompt: header.body,
    source: source.path,
    ...readRoleTools(header.fields, source),
    ...present({
      model: modelOf(keys),
      permissionMode: modeOf(header.fields, keys),
      confirmationInheritance: inheritanceOf(keys, source),
      effort: keys.read("effort", ...oneOf("low", "medium", "high", "xhigh", "max")),
      maxTurns: keys.read("maxTurns", "a whole number above 0", count),
      skills: keys.read("skills", "a list of names", names),
      isolation: keys.read("isolation", ...oneOf("none", "worktree")),
      color: proseOf(keys.field("color")).split(/\s#/, 1)[0] || undefined,
      team: keys.read(
        "multiagent",
        `{team: {mode: auto, on or off}, max_concurrent_threads: 1–${MAX_TEAM_SIZE}}`,
        team,
      ),
      hidden: flagOf(keys.field("hidden")?.value) || undefined,
    }),
  };
  if (!role.description) keys.report("it has no description, so models cannot tell when to use it");
  return { ...source, role, servers: keys.read("mcpServers", "a list of names or definitions", servers) ?? [] };
}

class RoleKeys {
  readonly #fields = new Map<string, Field>();
  readonly report: (message: string) => void;

  constructor(fields: Field[], { path, origin }: Source) {
    this.report = (message) => origin.report(path, message);
    for (const field of fields) {
      if (!this.#fields.has(field.key)) this.#fields.set(field.key, field);
      else if (!LIMITS.includes(field.key)) this.report(`${field.key} is given more than once; the first is used`);
    }
  }

  field(key: string): Field | undefined {
    return this.#fields.get(key);
  }

  /** The key's value, if it has one that `convert` accepts. Any other is reported. */
  read<T>(key: string, expected: string, convert: (value: unknown) => T | undefined): T | undefined {
    const field = this.field(key);
    if (!field || field.value === "") return undefined;
    const value = convert(field.value);
    if (value === undefined) this.report(`${key} not applied: "${oneLine(field.text, 60)}" is not ${expected}`);
    return value;
  }
}

function nameFromPath(keys: RoleKeys, path: string): string {
  const stem = basename(path).replace(/\.md$/i, "");
  const name = stem.toLowerCase() === "agent" ? basename(dirname(path)) : stem;
  keys.report(`it has no name, so it is called "${name}"`);
  return name;
}

function modelOf(keys: RoleKeys): string | undefined {
  const model = keys.read("model", "a name", (value) => (typeof value === "string" ? value.trim() : undefined));
  return model?.toLowerCase() === "inherit" ? undefined : model;
}

function modeOf(fields: Field[], keys: RoleKeys): Role["permissionMode"] {
  const modes = fields.flatMap(({ key, value, text }) => {
    if (key === "readonly") return flagOf(value) === false ? [] : ["plan" as const];
    if (key !== "permissionMode") return [];
    const mode = typeof value === "string" ? parseMode(value) : undefined;
    if (!mode) keys.report(`permissionMode "${oneLine(text, 60)}" is not a mode, so the role is read-only`);
    return [mode ?? "plan"];
  });
  const mode = modes.reduce((a, b) => narrowerMode(a, b), "bypassPermissions");
  if (mode !== "bypassPermissions") return mode;
  if (modes.length > 0) keys.report("permissionMode not applied: a role can narrow the run's mode, but not widen it");
  return undefined;
}

function inheritanceOf(keys: RoleKeys, { path, origin }: Source): Role["confirmationInheritance"] {
  if (!keys.field("confirmationInheritance")) return undefined;
  const choice = keys.read("confirmationInheritance", ...oneOf("auto_approve", "deny_on_ask", "inherit_parent"));
  if (choice === undefined || choice === "deny_on_ask") return "deny_on_ask";
  return origin.permits(path, `sets confirmationInheritance to ${choice}`) ? choice : "deny_on_ask";
}

function oneOf<const T extends string>(...choices: T[]): [string, (value: unknown) => T | undefined] {
  const convert = (value: unknown): T | undefined =>
    choices.find((choice) => typeof value === "string" && choice === value.toLowerCase());
  return [`one of ${choices.join(", ")}`, convert];
}

function count(value: unknown): number | undefined {
  return typeof value === "string" && /^[1-9]\d{0,8}$/.test(value) ? Number(value) : undefined;
}

function names(value: unknown): string[] | undefined {
  const list: unknown = typeof value === "string" ? value.split(",") : value;
  if (!Array.isArray(list) || !list.every((name) => typeof name === "string")) return undefined;
  return list.map((name) => name.trim()).filter(Boolean);
}

function servers(value: unknown): RoleFile["servers"] | undefined {
  const entries: unknown = isObject(value) ? [value] : (names(value) ?? value);
  if (!Array.isArray(entries) || entries.some(Array.isArray)) return undefined;
  return entries.flatMap((entry): RoleFile["servers"] => (isObject(entry) ? Object.entries(entry) : [[entry ?? ""]]));
}

function team(value: unknown): Role["team"] {
  if (!isObject(value)) return undefined;
  const written = isObject(value.team) ? value.team : {};
  const writtenSize = written.size ?? value.max_concurrent_threads;
  const [, teamMode] = oneOf("auto", "on", "off");
  const [mode, size] = [teamMode(written.mode), count(writtenSize)];
  if (written.mode !== undefined && !mode) return undefined;
  if (writtenSize !== undefined && !(size && size <= MAX_TEAM_SIZE)) return undefined;
  return mode || size ? present({ mode, size }) : undefined;
}

function present<T extends object>(values: T): Partial<T> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<T>;
}
