import type { Tool as ListedTool } from "@modelcontextprotocol/client";
import { oneLine } from "../../core/clip.ts";
import type { JsonObject } from "../../core/messages.ts";
import type { Definitions } from "../../definitions/definitions.ts";
import type { Tool } from "../tool.ts";
import type { Connection, ConnectionOptions } from "./connection.ts";
import { fullNameOf, offeredNames } from "./names.ts";
import { outputOf } from "./output.ts";
import { portableSchema } from "./schema.ts";

export interface McpServersOptions extends ConnectionOptions {
  servers: Definitions["mcpServers"];
}

interface ServerTool {
  server: string;
  listed: ListedTool;
  schema: JsonObject;
  connection: Connection;
}

const DESCRIPTION_LIMIT = 2048;
/** One parameter with any other name makes Anthropic refuse the whole request. */
const PARAMETER_NAME = /^[\w.-]{1,64}$/;

/** The MCP servers of one tree. Each starts once, when a session first needs it, and serves all sessions. */
export class McpServers {
  readonly #options: McpServersOptions;
  readonly #tools = new Map<string, Promise<ServerTool[]>>();
  readonly #connections: Connection[] = [];
  #closed = false;

  constructor(options: McpServersOptions) {
    this.#options = options;
  }

  /** The tools of the named servers, sorted so that requests share a cached prefix. A failed server has none. */
  async toolsOf(names: readonly string[]): Promise<Tool[]> {
    const lists = [...new Set(names)].sort().map((server) => {
      const tools = this.#tools.get(server) ?? this.#start(server);
      this.#tools.set(server, tools);
      return tools;
    });
    const tools = (await Promise.all(lists)).flat();
    const nameOf = offeredNames(tools.map(({ server, listed }) => [server, listed.name]));
    return tools.map((tool) => toolOf(tool, nameOf(tool.server, tool.listed.name)));
  }

  /** Stops every server, also one that is still starting. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#connections.map((connection) => connection.close()));
  }

  async #start(server: string): Promise<ServerTool[]> {
    const { servers, onProblem } = this.#options;
    const definition = Object.hasOwn(servers, server) ? servers[server] : undefined;
    if (!definition) {
      onProblem(`MCP server "${server}" is not defined. Add it to .mcp.json or to mcpServers in settings.`);
      return [];
    }
    const { Connection } = await import("./connection.ts");
    if (this.#closed) return [];
    const connection = new Connection(server, definition, this.#options);
    this.#connections.push(connection);

    const byName = new Map((await connection.listTools()).map((listed) => [listed.name, listed]));
    return [...byName.values()]
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .filter((listed) => listed.execution?.taskSupport !== "required")
      .flatMap((listed) => {
        const schema = portableSchema(listed.inputSchema as JsonObject);
        const odd = Object.keys(schema.properties ?? {}).find((name) => !PARAMETER_NAME.test(name));
        if (odd === undefined) return [{ server, listed, schema, connection }];
        onProblem(
          `${fullNameOf(server, listed.name)} is left out: providers refuse its parameter "${oneLine(odd, 80)}".`,
        );
        return [];
      });
  }
}

function toolOf({ server, listed, schema, connection }: ServerTool, name: string): Tool {
  const readOnly = listed.annotations?.readOnlyHint === true;
  return {
    name,
    fullName: fullNameOf(server, listed.name),
    description: oneLine(listed.description || listed.title || listed.name, DESCRIPTION_LIMIT),
    schema,
    effect: readOnly ? "reads" : "changes",
    // The server checks its own input, against a schema that may be stricter than the one offered.
    parse: async (input) => input,
    access: () => [{ kind: "mcp", tool: fullNameOf(server, listed.name), readOnly }],
    run: async (input, { signal, takesImages }) =>
      outputOf(await connection.call(listed.name, input as JsonObject, signal), takesImages),
  };
}
