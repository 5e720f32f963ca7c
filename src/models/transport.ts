import { ReadableStream } from "node:stream/web";
import { turn } from "../workspace/turns.ts";
import { type Endpoint, isLoopback } from "./endpoint.ts";
import { type Proxies, postDirectly, postThrough } from "./post.ts";
import { PROTOCOLS, type Protocol } from "./protocols.ts";
import type { Env } from "./providers.ts";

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

/** As much of `fetch` as providers use, at less than its cost. It follows no redirect, as keys would go along. */
export function fetchFor(baseUrl: string, env: Env, mend?: Protocol["mend"]): typeof fetch {
  const proxies = proxiesOf(isLoopback(baseUrl) ? {} : env);
  const post = proxies.httpProxy || proxies.httpsProxy ? postThrough(proxies) : postDirectly;
  return async (url, init) => {
    const { statusCode, headers, body } = await post(String(url), {
      headers: init?.headers as Record<string, string>,
      body: init?.body as string,
      signal: init?.signal ?? undefined,
    });
    if (statusCode < 300 && (statusCode !== 200 || headers["content-type"]?.includes("text/html"))) {
      body.on("error", () => {}).destroy();
      throw Object.assign(new Error("The answer is not a model's reply."), { statusCode });
    }
    await turn();
    const bytes = mend && statusCode === 200 ? mend(body) : body;
    return new Response(ReadableStream.from(bytes) as ConstructorParameters<typeof Response>[0], {
      status: statusCode,
      headers: headers as Record<string, string>,
    });
  };
}

function proxiesOf(env: Env): Proxies {
  return {
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
    noProxy: env.no_proxy ?? env.NO_PROXY ?? "",
  };
}
