import { ReadableStream } from "node:stream/web";
import { Agent, type Dispatcher, EnvHttpProxyAgent, request } from "undici";
import { type Endpoint, isLoopback } from "./endpoint.ts";
import { ModelError } from "./model.ts";
import { PROTOCOLS, type Protocol } from "./protocols.ts";
import type { Env } from "./providers.ts";

// Silence is judged by the reader of the stream, which knows a queue from a stall.
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };

/** By proxy settings, so that all trees share their connections. */
const dispatchers = new Map<string, Dispatcher>();

type Client = ReturnType<Protocol["connect"]>;

const MAX_CLIENTS = 100;
const clients = new Map<string, Client>();

/** A provider's model object. Trees share it, since each new one builds and warms up its own response schemas. */
export function clientAt(endpoint: Endpoint, id: string, env: Env): Client {
  const key = JSON.stringify([id, endpoint, proxiesOf(env)]);
  if (clients.size >= MAX_CLIENTS) clients.clear();
  const { connect, mend } = PROTOCOLS[endpoint.protocol];
  const client = clients.get(key) ?? connect(id, endpoint, fetchFor(endpoint.url, env, mend));
  clients.set(key, client);
  return client;
}

/** As much of `fetch` as providers use, on undici's bare request API. It follows no redirect, as keys would go along. */
export function fetchFor(baseUrl: string, env: Env, mend?: Protocol["mend"]): typeof fetch {
  const dispatcher = dispatcherFor(proxiesOf(isLoopback(baseUrl) ? {} : env));
  return async (url, init) => {
    const { statusCode, headers, body } = await request(String(url), {
      dispatcher,
      method: "POST",
      headers: init?.headers as Record<string, string>,
      body: init?.body as string,
      signal: init?.signal,
      ...NO_TIMEOUTS,
    });
    if (statusCode < 300 && (statusCode !== 200 || headers["content-type"]?.includes("text/html"))) {
      await body.dump();
      throw Object.assign(new Error("The answer is not a model's reply."), { statusCode });
    }
    const bytes = mend && statusCode === 200 ? mend(body) : body;
    return new Response(ReadableStream.from(bytes) as ConstructorParameters<typeof Response>[0], {
      status: statusCode,
      headers: headers as Record<string, string>,
    });
  };
}

type Proxies = Record<"httpProxy" | "httpsProxy" | "noProxy", string>;

function proxiesOf(env: Env): Proxies {
  return {
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
    noProxy: env.no_proxy ?? env.NO_PROXY ?? "",
  };
}

function dispatcherFor(proxies: Proxies): Dispatcher {
  const key = JSON.stringify(proxies);
  try {
    const dispatcher =
      dispatchers.get(key) ?? (proxies.httpProxy || proxies.httpsProxy ? new EnvHttpProxyAgent(proxies) : new Agent());
    dispatchers.set(key, dispatcher);
    return dispatcher;
  } catch {
    // The cause would quote the URL, password and all.
    throw new ModelError("setup", "HTTPS_PROXY and HTTP_PROXY must be URLs such as http://proxy:8080.");
  }
}
