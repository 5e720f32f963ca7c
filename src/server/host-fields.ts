import { CERTIFICATE_VARIABLES, TOOLCHAIN_VARIABLES } from "../workspace/environment.ts";
import type { AgentDefinition } from "./schemas/agents.ts";
import type { EnvironmentDefinition } from "./schemas/environments.ts";

/** Variables that choose which code a loader, a shell, git or an interpreter runs, or where its requests go. */
const STEERING = new RegExp(
  `^(${[
    "LD_.* DYLD_.* GLIBC_.* MALLOC_.* GCONV_.* .*PATH HOME TMPDIR HOSTALIASES RES_OPTIONS XDG_.*",
    "ENV BASH.* SHELL.* IFS PS4 PROMPT_COMMAND ZDOTDIR .*PAGER EDITOR VISUAL LESS.* GIT_.* SSH_.* TEAMLOOM_.* .*_PROXY",
    "NODE_OPTIONS NPM_CONFIG_.* PYTHON(HOME|STARTUP|USERBASE|WARNINGS|INSPECT) PIP_.* UV_.* PERL.* RUBY.* .*JAVA.*_OPTIONS",
    ...CERTIFICATE_VARIABLES,
    ...TOOLCHAIN_VARIABLES,
  ]
    .join(" ")
    .replaceAll(" ", "|")})$`,
  "i",
);

/** The fields with which an agent reaches beyond its workspace and sandbox. */
export function hostFieldsOfAgent({ base_url, permissions, hooks, mcp_servers }: AgentDefinition): string[] {
  return namesOf({
    base_url,
    "permissions.mode": permissions.mode === "bypassPermissions",
    "permissions.allow": permissions.allow.length,
    "permissions.directories": permissions.directories.length,
    hooks: hooks.length,
    ...Object.fromEntries(
      Object.entries(mcp_servers).map(([name, { type }]) => [`mcp_servers.${name}`, type === "stdio"]),
    ),
  });
}

export function hostFieldsOfEnvironment({ workspace, network, variables }: EnvironmentDefinition): string[] {
  return namesOf({
    "workspace.path": workspace.type === "folder",
    "workspace.url": workspace.type === "git" && new URL(workspace.url).protocol === "file:",
    // The sandbox can only share the host's network whole, loopback included.
    "network.shell": network.shell,
    "network.private_hosts": network.private_hosts.length,
    ...Object.fromEntries(Object.keys(variables).map((name) => [`variables.${name}`, STEERING.test(name)])),
  });
}

function namesOf(fields: Record<string, unknown>): string[] {
  return Object.keys(fields).filter((name) => fields[name]);
}
