import { z } from "@hono/zod-openapi";
import { mapOf, name, openToDevelopers, plain, Versioned, variableName } from "./common.ts";

const WorkspaceSource = z
  .discriminatedUnion("type", [
    z.strictObject({ type: z.literal("empty") }),
    z.strictObject({
      type: z.literal("git"),
      url: plain(2000).refine(isGitUrl, "must be an http, https or file URL without a user or password"),
      ref: z
        .string()
        .regex(/^\w[\w./+-]{0,254}$/, "must be a branch or a tag")
        .optional(),
      token_secret: variableName.optional().describe("The vault secret that holds an access token."),
    }),
    z.strictObject({ type: z.literal("folder"), path: plain(4096).startsWith("/") }),
  ])
  .openapi("WorkspaceSource");

const Network = z.strictObject({
  enabled: z.boolean().default(false).describe("Public addresses, for web tools, HTTP MCP servers and git clones."),
  shell: z.boolean().default(false).describe("Gives shell commands the host's own network without asking."),
  private_hosts: z
    .array(plain(255).toLowerCase())
    .max(100)
    .default([])
    .describe("Names or addresses that may be reached although they are private."),
});

export const EnvironmentDefinition = z
  .strictObject({
    name,
    description: plain(4000).default(""),
    workspace: WorkspaceSource.default({ type: "empty" }),
    setup_command: plain(30_000).optional().describe("Runs once in the sandbox, before the first model call."),
    network: Network.prefault({}),
    variables: mapOf(variableName, plain(8000), 100).default({}),
    open_to_developers: openToDevelopers,
  })
  .openapi("EnvironmentDefinition");
export type EnvironmentDefinition = z.output<typeof EnvironmentDefinition>;

export const Environment = z.object({ ...Versioned.shape, ...EnvironmentDefinition.shape }).openapi("Environment");
export type Environment = z.output<typeof Environment>;

function isGitUrl(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password } = new URL(text);
  return /^(https?|file):$/.test(protocol) && !username && !password;
}
