import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { oneLine } from "../../core/clip.ts";
import type { JsonObject } from "../../core/messages.ts";
import { Refusal } from "../../core/refusal.ts";
import type { McpServer } from "../../definitions/definitions.ts";
import { expandVariables } from "../../definitions/variables.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { HttpClient, type Network, rootCause } from "../web/http-client.ts";
import { ChildTransport } from "./child-transport.ts";
import { HttpTransport, STREAM_LOST } from "./http-transport.ts";

export interface ConnectionOptions {
  /** Holds the proxy settings, and what `${VAR}` refers to unless `variables` is given. No server inherits it. */
  env: NodeJS.ProcessEnv;
  variables?: NodeJS.ProcessEnv;
  workspace: Pick<Workspace, "root" | "start">;
  /** Keeps HTTP servers to public addresses. Without it, any address is reached. */
  network?: Network;
  onProblem(message: string): void;
}

const START_SECONDS = 60;
const CALL_SECONDS = 300;
const GOODBYE_MS = 300;
const MAX_LIST_PAGES = 1000;
/** A shorter value is more likely a port or a word than a secret, and hiding it would garble the message. */
const MIN_SECRET_LENGTH = 8;

/** One MCP server, from its start to its end. Its failure is reported once, and then only to those who call it. */
export class Connection {
  readonly #name: string;
  readonly #server: McpServer;
  readonly #options: ConnectionOptions;
  readonly #http: HttpClient;
  /** Aborted, with the `Refusal` that later calls get, when the server is gone for good. */
  readonly #ended = new AbortController();
  /** The name of each variable that was expanded, by its value. */
  readonly #secrets = new Map<string, string>();
  #client: Promise<Client>;
  #transport: Transport | undefined;
  #reported = false;

  constructor(name: string, server: McpServer, options: ConnectionOptions) {
    this.#name = name;
    this.#server = server;
    this.#options = options;
    this.#http = new HttpClient(options.env, options.network);
    this.#client = this.#connect();
  }

  /** Every page of the server's tools, or none if it cannot start. */
  async listTools(): Promise<Tool[]> {
    try {
      const client = await this.#client;
      if (!client.getServerCapabilities()?.tools) return [];
      return await this.#starting(async (options) => (await client.listTools(undefined, options)).tools);
    } catch (error) {
      this.#end(rootCause(error).message);
      return [];
    }
  }

  /** Throws a `Refusal` or the signal's reason. */
  async call(name: string, input: JsonObject, signal: AbortSignal): Promise<CallToolResult> {
    const seconds = this.#server.timeoutSeconds ?? CALL_SECONDS;
    const options = { signal: AbortSignal.any([signal, this.#ended.signal]), timeout: seconds * 1000 };
    // `callTool` would throw away a result that misses its output schema, though the call has had its effect.
    const send = async (client: Promise<Client>): Promise<CallToolResult> =>
      (await unlessAborted(client, options.signal)).request(
        { method: "tools/call", params: { name, arguments: input } },
        options,
      );
    const first = this.#client;
    try {
      return await send(first).catch((error) => {
        // A server that has forgotten the session has not run the call, and wants a new session.
        if (!(error instanceof SdkHttpError && error.status === 404)) throw error;
        if (this.#client === first) this.#client = this.#connect();
        return send(this.#client);
      });
    } catch (error) {
      options.signal.throwIfAborted();
      if (error instanceof ProtocolError && error.code !== STREAM_LOST) throw new Refusal(this.#redact(error.message));
      if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
        throw new Refusal(
          `MCP server "${this.#name}" gave no result in ${seconds} seconds. The call may have had its effect.`,
        );
      }
      throw this.#report(`failed: ${rootCause(error).message}`);
    }
  }

  async close(): Promise<void> {
    this.#ended.abort(new Refusal(`MCP server "${this.#name}" is closed.`));
    await this.#client.catch(() => {});
    if (this.#transport instanceof HttpTransport) {
      await unlessAborted(this.#transport.terminateSession(), AbortSignal.timeout(GOODBYE_MS)).catch(() => {});
    }
    await this.#transport?.close();
    await this.#http.close();
  }

  async #connect(): Promise<Client> {
    try {
      const client = new Client({ name: "teamloom", version: "1" }, { listMaxPages: MAX_LIST_PAGES });
      // An SSE session lives and dies with its stream.
      client.onerror = (error) => error instanceof SseError && this.#end(error.message);
      const transport = await this.#openTransport();
      this.#transport = transport;
      await this.#starting((options) => client.connect(transport, options));
      return client;
    } catch (error) {
      this.#end(rootCause(error).message);
      throw error;
    }
  }

  async #openTransport(): Promise<Transport> {
    const server = this.#server;
    const expandAll = (record: Record<string, string>): Record<string, string> =>
      Object.fromEntries(Object.entries(record).map(([key, value]) => [key, this.#expand(value)]));
    if (server.type === "stdio") {
      const args = server.args.map((arg) => this.#expand(arg));
      const child = await this.#options.workspace.start(this.#expand(server.command), args, {
        env: expandAll(server.env),
      });
      return new ChildTransport(child, (why) => this.#end(why));
    }
    const Remote = server.type === "sse" ? SSEClientTransport : HttpTransport;
    const requestInit = { headers: expandAll(server.headers) };
    return new Remote(new URL(this.#expand(server.url)), { fetch: this.#http.fetch, requestInit });
  }

  /** One deadline for a whole step, as the library times only single requests. */
  async #starting<T>(step: (options: { timeout: number }) => Promise<T>): Promise<T> {
    const seconds = this.#server.timeoutSeconds ?? START_SECONDS;
    const timer = setTimeout(() => this.#end(`it did not start in ${seconds} seconds`), seconds * 1000);
    return unlessAborted(step({ timeout: seconds * 1000 }), this.#ended.signal).finally(() => clearTimeout(timer));
  }

  #expand(text: string): string {
    const { env, variables = env, workspace } = this.#options;
    const lookUp = (name: string): string | undefined => {
      if (name === "CLAUDE_PROJECT_DIR") return workspace.root;
      const value = variables[name];
      if (value && value.length >= MIN_SECRET_LENGTH) this.#secrets.set(value, name);
      return value;
    };
    return expandVariables(text, lookUp, (name) => new Error(`the variable ${name} is not set`));
  }

  #end(why: string): void {
    if (this.#ended.signal.aborted) return;
    this.#ended.abort(this.#report(`is unavailable: ${why}`));
    void this.close();
  }

  #report(what: string): Refusal {
    const stderr = this.#transport instanceof ChildTransport ? this.#redact(this.#transport.stderr).trim() : "";
    const message = `MCP server "${this.#name}" ${oneLine(this.#redact(what), 500)}${stderr && `\n${stderr}`}`;
    if (!this.#reported) this.#options.onProblem(message);
    this.#reported = true;
    return new Refusal(message);
  }

  #redact(text: string): string {
    return [...this.#secrets].reduce((safe, [value, name]) => safe.replaceAll(value, `\${${name}}`), text);
  }
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
