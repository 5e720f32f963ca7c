import type { Policy } from "../core/config.ts";
import type { Role } from "../core/role.ts";
import type { Access, Caller } from "./access.ts";
import { decide } from "./decide.ts";

export interface Setting extends Partial<Policy> {
  role?: Partial<Role>;
  caller?: Partial<Caller>;
}

export const NO_SANDBOX = { caller: { sandboxed: false } };

export function policyOf({ role, caller, ...policy }: Setting = {}): Policy {
  return { mode: "default", allow: [], ask: [], deny: [], directories: [], ...policy };
}

export function callerOf({ role, caller }: Setting = {}): Caller {
  return {
    role: { name: "diver", description: "", prompt: "", source: "code", tools: null, disallowedTools: [], ...role },
    root: "/home/u/app",
    userHome: "/home/u",
    stateHome: "/home/u/.teamloom",
    readable: [],
    sandboxed: true,
    ...caller,
  };
}

export const ruling = (access: Access, setting?: Setting) => decide(access, policyOf(setting), callerOf(setting));
export const verdict = (access: Access, setting?: Setting) => ruling(access, setting).verdict;

const absolute = (path: string) => (path.startsWith("/") ? path : `/home/u/app/${path}`);
const file =
  (kind: "read" | "write", tool: string) =>
  (path: string, realPath = path): Access => ({
    kind,
    tool,
    path: absolute(path),
    realPath: absolute(realPath),
  });
export const read = file("read", "read");
export const grep = file("read", "grep");
export const write = file("write", "write");
export const bash = (command: string, more = {}): Access => ({
  kind: "shell",
  command,
  network: false,
  unsandboxed: false,
  ...more,
});
export const fetchOf = (url: string): Access => ({ kind: "fetch", url });
export const mcp = (tool: string, readOnly = false): Access => ({ kind: "mcp", tool, readOnly });
