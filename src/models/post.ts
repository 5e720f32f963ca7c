import http, { type IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import type { Dispatcher } from "undici";
import { onFirstUse } from "../core/on-first-use.ts";
import { ModelError } from "./model.ts";

export type Proxies = Record<"httpProxy" | "httpsProxy" | "noProxy", string>;

interface Sent {
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal | undefined;
}

interface Answer {
  statusCode: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** Once connected it never times out: the reader of the stream knows a queue from a stall. */
type Post = (url: string, sent: Sent) => Promise<Answer>;

const CONNECT_MS = 10_000;

/** An idle connection is let go before a server does so, which is commonly after 5 s. */
const POOL = { keepAlive: true, timeout: 4000, maxFreeSockets: Number.POSITIVE_INFINITY };

/** All trees share their connections. */
const agents = new Map<string, http.Agent>();
const dispatchers = new Map<string, Dispatcher>();

export async function postDirectly(url: string, { headers, body, signal }: Sent): Promise<Answer> {
  const { protocol } = new URL(url);
  const client = protocol === "https:" ? await import("node:https") : http;
  const agent = agents.get(protocol) ?? new client.Agent(POOL);
  agents.set(protocol, agent);
  return new Promise((resolve, reject) => {
    const request = client.request(url, { method: "POST", agent, headers, signal, timeout: CONNECT_MS }, (answer) =>
      resolve({ statusCode: answer.statusCode ?? 0, headers: answer.headers, body: answer }),
    );
    request.on("timeout", () => {
      if (request.socket?.connecting)
        request.destroy(Object.assign(new Error("the connection timed out"), { code: "ETIMEDOUT" }));
    });
    request.on("error", reject).end(Buffer.from(body));
  });
}

const undici = onFirstUse<typeof import("undici")>("undici");

/** Node's own client has no proxy support before version 24. undici has, but takes 90 ms to load. */
export function postThrough(proxies: Proxies): Post {
  const { EnvHttpProxyAgent, request } = undici();
  const key = JSON.stringify(proxies);
  try {
    const dispatcher = dispatchers.get(key) ?? new EnvHttpProxyAgent(proxies);
    dispatchers.set(key, dispatcher);
    return (url, sent) => request(url, { ...sent, method: "POST", dispatcher, headersTimeout: 0, bodyTimeout: 0 });
  } catch {
    // The cause would quote the URL, password and all.
    throw new ModelError("setup", "HTTPS_PROXY and HTTP_PROXY must be URLs such as http://proxy:8080.");
  }
}
