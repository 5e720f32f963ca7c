import { once } from "node:events";
import { createServer, type Server as HttpServer } from "node:http";
import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { getRequestListener } from "@hono/node-server";
import { UsageError } from "../core/usage-error.ts";
import { urlProblem } from "../models/providers.ts";
import { shareEventLoop } from "../workspace/turns.ts";
import type { Api } from "./api.ts";
import { createApp } from "./app.ts";
import { type Backend, type BackendOptions, openBackend } from "./backend.ts";
import { hasConsole } from "./console-files.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { DEFAULT_MAX_SESSIONS } from "./limits.ts";
import { localDispatcher } from "./local-dispatcher.ts";
import { createMetrics } from "./metrics.ts";
import { openApiDocument } from "./openapi.ts";
import { offeredProviders } from "./providers.ts";
import { ROUTES } from "./routes/all.ts";
import { createRunner } from "./runner.ts";

/** How long requests that are under way get to finish when the server stops. */
const GRACE_MS = 3000;
const BUILT_CONSOLE = fileURLToPath(new URL("../../dist/web", import.meta.url));

export interface ServerOptions extends BackendOptions, Partial<Pick<Api, "model" | "baseUrl" | "providers">> {
  /** 0 takes any that is free. */
  port: number;
  host?: string;
  /** Sessions that this process runs at once. */
  maxSessions?: number;
  webRoot?: string;
}

export interface Server {
  url: string;
  /** Only at the first start. */
  adminKey?: string;
  /** Signs one browser in as an Admin. Absent if the console is not built. */
  signInLink?: string;
  /** Streams a reply of a session that this process runs beside the server. */
  publish: Dispatcher["publish"];
  /** Takes no more requests, and leaves each run queued for the next start. */
  close(): Promise<void>;
}

export async function startServer(options: ServerOptions): Promise<Server> {
  const { port, host = "127.0.0.1", model, baseUrl, webRoot = BUILT_CONSOLE } = options;
  const problem = baseUrl === undefined ? undefined : urlProblem(baseUrl);
  if (problem) throw new UsageError(`The base URL ${problem}.`);
  if (options.local && options.databaseUrl)
    throw new UsageError(
      "--local shows the sessions in this machine's own store, so it cannot go with --database-url.",
    );

  shareEventLoop();
  const backend = await openBackend(options);
  const streams = new Set<AbortController>();
  const http = createServer();
  let dispatcher: Dispatcher | undefined;
  const close = async (): Promise<void> => {
    for (const stream of streams) stream.abort();
    await Promise.allSettled([stopListening(http), dispatcher?.close()]);
    await backend.close();
  };
  try {
    const providers = options.providers ?? (await offeredProviders(backend, model));
    // The port comes first: a second server that cannot have it must not begin to run sessions.
    await once(http.listen(port, host), "listening").catch((error) => {
      throw new UsageError(`Cannot listen on ${host}:${port} (${error.code}). Choose another --port or --host.`);
    });
    const app = dispatcherFor(backend, options).then((started) => {
      dispatcher = started;
      const metrics = createMetrics(backend.launches, streams);
      const describe = (): object => openApiDocument(ROUTES);
      return createApp({ ...backend, dispatcher, metrics, streams, model, baseUrl, providers, describe }, webRoot);
    });
    const listener = getRequestListener(async (request, bindings) => (await app).fetch(request, bindings), {
      overrideGlobalObjects: false,
    });
    http.on("request", listener);
    await app;

    const url = urlOf(http.address() as AddressInfo);
    const first = await backend.keys.createFirst();
    const link = hasConsole(webRoot)
      ? await backend.keys.create({ name: "Console", role: "admin" }, "link")
      : undefined;
    const publish: Server["publish"] = (tree, event) => dispatcher?.publish(tree, event);
    return { url, publish, adminKey: first?.key, signInLink: link && `${url}/sign-in#code=${link.key}`, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function dispatcherFor(backend: Backend, options: ServerOptions): Promise<Dispatcher> {
  const { databaseUrl, log, maxSessions = DEFAULT_MAX_SESSIONS } = options;
  const runner = createRunner(backend);
  if (!databaseUrl) return localDispatcher(runner, log, maxSessions);
  const { clusterDispatcher } = await import("./cluster/dispatcher.ts");
  return clusterDispatcher({ databaseUrl, runner, log, maxSessions });
}

async function stopListening(http: HttpServer): Promise<void> {
  const sweeping = setInterval(() => http.closeIdleConnections(), 50);
  const deadline = setTimeout(() => http.closeAllConnections(), GRACE_MS);
  await new Promise((resolve) => http.close(resolve));
  clearInterval(sweeping);
  clearTimeout(deadline);
}

function urlOf({ address, family, port }: AddressInfo): string {
  if (address === "0.0.0.0" || address === "::") return `http://localhost:${port}`;
  return `http://${family === "IPv6" ? `[${address}]` : address}:${port}`;
}
