import type { z } from "zod";
import { UsageError } from "../core/usage-error.ts";
import { parseMode, parseRule } from "../permissions/rule.ts";
import { isObject, readJsonObject } from "./json-file.ts";
import { printable, type Source } from "./origin.ts";
import { settingsSchema, type WrittenServer, type WrittenSettings } from "./settings-schema.ts";

/** Teamloom's `settings.json`, Claude Code's, or `.mcp.json`. */
export interface SettingsSource extends Source {
  format: "teamloom" | "claude" | "mcp";
}

export interface SettingsFile extends SettingsSource {
  written: WrittenSettings;
  /** Claude Code's switches for what other files define. */
  disablesHooks?: boolean;
  disabledServers?: unknown[];
}

type KeyPath = PropertyKey[];
type Fault = { at: KeyPath; message: string };

/**
 * Reads and checks one file. Any fault in Teamloom's own is a `UsageError`. In the others a faulty entry is reported
 * and left out, unless going on without it might lose a deny or ask rule.
 */
export function readSettingsFile(source: SettingsSource): SettingsFile {
  const { path, origin, format } = source;
  if (format === "mcp") {
    const json = origin.attempt(path, () => readJsonObject(source)) ?? {};
    return { ...source, written: check({ mcpServers: json.mcpServers ?? json }, source, () => false) };
  }
  try {
    const json = readJsonObject(source);
    if (format === "teamloom") return { ...source, written: check(json, source, () => true) };
    const { permissions, hooks, disableAllHooks, disabledMcpjsonServers } = json;
    return {
      ...source,
      written: check({ permissions, hooks }, source, holdsRestrictions),
      disablesHooks: disableAllHooks === true,
      disabledServers: Array.isArray(disabledMcpjsonServers) ? disabledMcpjsonServers : [],
    };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const why = format === "claude" ? " (a run cannot start without the limits that this file may set)" : "";
    throw new UsageError(printable(`${path}: ${error.message}${why}`));
  }
}

/** A server that an agent file defines. A faulty one is reported. */
export function readInlineServer(name: string, written: unknown, source: Source): WrittenServer | undefined {
  // A header's scalars are all strings.
  const { timeoutSeconds, disabled } = isObject(written) ? written : {};
  const typed = {
    ...(typeof timeoutSeconds === "string" && { timeoutSeconds: Number(timeoutSeconds) }),
    ...(disabled !== undefined && { disabled: disabled !== "false" }),
  };
  const server = isObject(written) ? { ...written, ...typed } : written;
  return Object.values(check({ mcpServers: { [name]: server } }, source, () => false).mcpServers ?? {})[0];
}

function holdsRestrictions([section, key]: KeyPath): boolean {
  return section === "permissions" && key !== "allow" && key !== "additionalDirectories";
}

function check(json: Record<string, unknown>, source: Source, isFatal: (at: KeyPath) => boolean): WrittenSettings {
  for (;;) {
    const result = settingsSchema.safeParse(json);
    const issues = result.error?.issues ?? [];
    const unknown = issues.flatMap((issue) =>
      issue.code === "unrecognized_keys" ? issue.keys.map((key) => [...issue.path, key]) : [],
    );
    for (const at of unknown) {
      source.origin.report(source.path, `${keyName(at)} not applied: Teamloom has no such key`);
      remove(json, at);
    }
    if (unknown.length > 0) continue;

    const faults = result.success ? permissionFaults(result.data) : issues.map(faultOf);
    if (result.success && faults.length === 0) return result.data;
    const fatal = faults.find(({ at }) => isFatal(at));
    if (fatal) throw new UsageError(`${keyName(fatal.at)}: ${fatal.message}`);
    for (const { at, message } of faults) source.origin.report(source.path, `${keyName(at)} not applied: ${message}`);
    // Last first, so that the earlier indexes still hold.
    const entries = new Map(faults.map(({ at }) => [JSON.stringify(entryOf(at)), entryOf(at)]));
    for (const at of [...entries.values()].reverse()) remove(json, at);
  }
}

function faultOf({ path, message }: z.core.$ZodIssue): Fault {
  return { at: path, message: message.replace(/^Invalid (input|option): /, "") };
}

function permissionFaults({ permissions = {} }: WrittenSettings): Fault[] {
  const faults = (["allow", "ask", "deny"] as const).flatMap((list) =>
    (permissions[list] ?? []).flatMap((text, index): Fault[] => {
      const rule = parseRule(text);
      return "problem" in rule ? [{ at: ["permissions", list, index], message: rule.problem }] : [];
    }),
  );
  if (permissions.defaultMode === undefined || parseMode(permissions.defaultMode)) return faults;
  const message = `"${permissions.defaultMode}" is not plan, ask, default or bypassPermissions`;
  return [...faults, { at: ["permissions", "defaultMode"], message }];
}

/** The server or hook that a fault lies in. Without only its `args` or its `matcher` it would do something else. */
function entryOf(at: KeyPath): KeyPath {
  if (at[0] === "mcpServers") return at.slice(0, 2);
  if (at[0] === "hooks") return at.slice(0, at.length > 4 ? 5 : 3);
  return at;
}

function remove(json: unknown, at: KeyPath): void {
  const parent = at
    .slice(0, -1)
    .reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], json);
  if (Array.isArray(parent)) parent.splice(Number(at.at(-1)), 1);
  else if (isObject(parent)) delete parent[String(at.at(-1))];
}

function keyName(at: KeyPath): string {
  return at
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`))
    .join("")
    .slice(1);
}
