import { type LookupAddress, lookup } from "node:dns";
import { lookup as lookupAsync } from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import type { Dispatcher, EnvHttpProxyAgent, RequestInit as UndiciInit } from "undici";
import { Refusal } from "../../core/refusal.ts";
import { isPublicAddress } from "./address.ts";

/** The exceptions to the rule that agents reach public addresses only. */
export interface Network {
  /** `host` is a URL's `hostname`: in lower case, without a port, and in brackets if it is an IPv6 address. */
  allowsPrivate(host: string): boolean;
}

const MAX_REDIRECTS = 10;

/** Requests that honour the proxy variables of `env`. Given a `network`, they reach no private address that it omits. */
export class HttpClient {
  readonly #network: Network | undefined;
  readonly #options: EnvHttpProxyAgent.Options;
  #dispatcher: Dispatcher | undefined;

  constructor(env: Record<string, string | undefined>, network?: Network) {
    this.#network = network;
    this.#options = {
      httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
      httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
      noProxy: env.no_proxy ?? env.NO_PROXY ?? "",
      connect: { lookup: this.#lookup },
      // Callers set their own deadlines, and an event stream may rightly be silent for hours.
      headersTimeout: 0,
      bodyTimeout: 0,
    };
  }

  /** Follows redirects within one host only. Any other is returned, as neither permissions nor keys carry over. */
  readonly fetch = async (target: string | URL, init: RequestInit = {}): Promise<Response> => {
    let url = new URL(target);
    await this.#admit(url);
    const { EnvHttpProxyAgent, fetch } = await import("undici");
    this.#dispatcher ??= new EnvHttpProxyAgent(this.#options);
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const options = { ...(init as UndiciInit), redirect: "manual" as const, dispatcher: this.#dispatcher };
      const response = (await fetch(url, options)) as unknown as Response;
      const next = redirectOf(response);
      const keepsMethod = (init.method ?? "GET") === "GET" || response.status >= 307;
      if (!next || !keepsMethod || next.host !== url.host || ![url.protocol, "https:"].includes(next.protocol)) {
        return response;
      }
      await response.body?.cancel();
      url = next;
    }
    throw new Refusal(`${url.host} redirected more than ${MAX_REDIRECTS} times.`);
  };

  async close(): Promise<void> {
    await this.#dispatcher?.destroy();
  }

  /** Judges what `#lookup` never sees: a literal address, and a name that a proxy will resolve. */
  async #admit(url: URL): Promise<void> {
    if (!/^https?:$/.test(url.protocol))
      throw new Refusal(`Only http and https URLs can be reached, not ${url.protocol}`);
    const host = url.hostname.replace(/^\[|\]$/g, "");
    if (!this.#network || !(isIP(host) || this.#options.httpProxy || this.#options.httpsProxy)) return;
    // Behind a proxy, public names often do not resolve here at all.
    const refusal = this.#refusalOf(url.hostname, await lookupAsync(host, { all: true }).catch(() => []));
    if (refusal) throw refusal;
  }

  /** The socket connects to the very addresses that are judged here, so a second DNS answer cannot differ. */
  readonly #lookup: LookupFunction = (host, options, done) => {
    lookup(host, options, (error, found, family) => {
      const addresses = typeof found === "string" ? [{ address: found }] : found;
      done(error ?? this.#refusalOf(host, addresses), found, family);
    });
  };

  #refusalOf(host: string, addresses: Pick<LookupAddress, "address">[]): Refusal | null {
    if (!this.#network || this.#network.allowsPrivate(host)) return null;
    if (addresses.every(({ address }) => isPublicAddress(address))) return null;
    return new Refusal(
      `${host} is a private address, which is reached only when it is allowed by name, as with the rule WebFetch(domain:${host}).`,
    );
  }
}

/** Where a response sends its reader, if it is a redirect. */
export function redirectOf(response: Response): URL | undefined {
  const location = response.headers.get("location");
  return location && [301, 302, 303, 307, 308].includes(response.status) ? new URL(location, response.url) : undefined;
}

/** What really went wrong, where `fetch` says only "fetch failed". */
export function rootCause(error: unknown): Error {
  if (!(error instanceof Error)) return new Error(String(error));
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  return error.cause instanceof Error ? rootCause(error.cause) : error;
}
