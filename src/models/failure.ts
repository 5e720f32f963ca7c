import { oneLine } from "../core/clip.ts";
import type { Endpoint } from "./endpoint.ts";
import { ModelError } from "./model.ts";

/** A failed attempt that is worth repeating. */
export interface Setback {
  /** `endpoint`: it concerns every request there. `request`: perhaps only this one. `stream`: a reply broke off. */
  scope: "endpoint" | "request" | "stream";
  reason: string;
  retryAfterMs?: number;
}

/** A fault that came after the provider accepted the request. Its cause is whatever the provider reported. */
export class BrokenStream extends Error {}

interface Circumstances {
  name: string;
  endpoint?: Endpoint;
  /** The endpoint has answered before, so its address is right. */
  reached: boolean;
}

/** The fields of the AI SDK's errors, Node's, and the error objects that providers put into a stream. */
interface Reported {
  message?: unknown;
  code?: unknown;
  statusCode?: number;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
  isRetryable?: boolean;
  cause?: unknown;
  error?: unknown;
  response?: unknown;
  /** OpenRouter keeps the vendor's own error here. */
  metadata?: { raw?: unknown };
}

// Providers have no common code for these two, so their words have to do.
const OVERFLOW =
  /(prompt|input) is too long|context[ _-]?(length|window|size|limit)|maximum (prompt|model) length|input token count|reduce the length|request_too_large|exceeded model token limit/i;
const NO_CREDIT =
  /insufficient_quota|credit balance|insufficient (credits|balance)|billing_(error|hard_limit|not_active)/i;

const BAD_KEY = /API[ _]key[ _](not valid|invalid|expired)/i;
const BAD_MODEL =
  /model_not_found|invalid model|not a valid model|does not support tool|support tool use|enable-auto-tool-choice|requires more system memory/i;
const BUSY = /overloaded|rate[ _]limit|RESOURCE_EXHAUSTED/i;

const WRONG_ADDRESS = /^(ECONNREFUSED|ENOTFOUND|EHOSTUNREACH)$/;
const UNTRUSTED = /CERT|^EPROTO$|^ERR_SSL_WRONG_VERSION|^UNABLE_TO_VERIFY/;
const NETWORK = /^(E(CONN|HOST|NET|PIPE|TIMEDOUT|NOTFOUND|AI_|ADDR|MFILE|RR_SSL)|UND_ERR_(?!INVALID)|HPE_)/;

/** Decides whether an attempt's error ends the call or is worth a retry. */
export function judge(thrown: unknown, { name, endpoint, reached }: Circumstances): ModelError | Setback {
  if (thrown instanceof ModelError) return thrown;
  const broken = thrown instanceof BrokenStream;
  const chain = causesOf(thrown);
  const http = chain.find((link) => link.statusCode !== undefined);
  const codes = chain.map((link) => link.code);
  const status =
    (broken ? undefined : http?.statusCode) ?? codes.find((code) => typeof code === "number" && code >= 400);
  const code = String(codes.findLast((found) => typeof found === "string") ?? "");
  const words = redact(wordsOf(chain), endpoint);
  const evidence = `${code} ${words} ${http?.responseBody ?? ""}`;

  const where = endpoint ? `${name} at ${redact(new URL(endpoint.url).origin, endpoint)}` : name;
  const reason = `${where}: ${status ? `${status} ` : ""}${oneLine(words || code, 400)}`.trim().replace(/\.$/, "");
  const setup = (fix: string): ModelError => new ModelError("setup", `${reason}. ${fix}`);

  if (status === 402 || NO_CREDIT.test(evidence)) return setup("Add credit to the account, then resume.");
  if (status === 401 || status === 403 || BAD_KEY.test(evidence)) {
    // OpenRouter answers 403 to one request that its moderation flags.
    if (/flagged/.test(words)) return new ModelError("rejected", reason);
    return setup(`Check the key${endpoint?.keyVariable ? ` in ${endpoint.keyVariable}` : ""} and what it may use.`);
  }
  if (status !== 429 && (status === 413 || OVERFLOW.test(evidence))) return new ModelError("overflow", reason);
  if (BAD_MODEL.test(evidence)) return setup("Choose a model that is available there and can call tools.");
  if (typeof status === "number") {
    if (status < 400 || status === 404 || status === 405) return setup(notFoundAdvice(name, endpoint));
    if (status < 500 && ![408, 409, 425, 429].includes(status)) return new ModelError("rejected", reason);
    const retryAfterMs = retryAfter(http);
    const shared = retryAfterMs !== undefined || status === 429 || status > 500;
    return { scope: broken ? "stream" : shared ? "endpoint" : "request", reason, retryAfterMs };
  }
  if (broken) return { scope: BUSY.test(evidence) ? "endpoint" : "stream", reason };
  if (UNTRUSTED.test(code))
    return setup("Check the URL's scheme, or name the certificate's issuer in NODE_EXTRA_CA_CERTS.");
  if (!reached && WRONG_ADDRESS.test(code)) {
    return setup(
      endpoint?.protocol === "ollama"
        ? "Start Ollama with `ollama serve`, or set OLLAMA_HOST."
        : "Check that the server is running, the base URL is right and the network is up.",
    );
  }
  if (NETWORK.test(code) || chain.some((link) => link.isRetryable)) return { scope: "endpoint", reason };
  return new ModelError("rejected", reason);
}

/**
 * The part of a history that a provider refuses, and would refuse in every later request. Claude's reasoning is signed
 * together with all before it, so a compaction voids it. An image may be damaged, too wide, or one too many.
 */
export function refusedPart(error: unknown): "reasoning" | "images" | undefined {
  if (!(error instanceof ModelError) || error.fault !== "rejected") return undefined;
  if (/signature|encrypted.content|reasoning_content|`thinking`/i.test(error.message)) return "reasoning";
  return /image/i.test(error.message) ? "images" : undefined;
}

function causesOf(thrown: unknown): Reported[] {
  const chain: Reported[] = [];
  for (let next = thrown; next && chain.length < 8; ) {
    const link: Reported = typeof next === "object" ? next : { message: next };
    chain.push(link);
    next = link.cause ?? link.error ?? link.response ?? link.metadata?.raw;
  }
  return chain;
}

/** The provider's own words where there are any, else those of the innermost cause. */
function wordsOf(chain: Reported[]): string {
  const body = chain.find((link) => link.responseBody)?.responseBody;
  if (!body) return String(chain.findLast((link) => link.message)?.message ?? "");
  try {
    return wordsOf(causesOf(JSON.parse(body))) || body;
  } catch {
    return body;
  }
}

/** Servers echo keys, and their words reach terminals. */
function redact(text: string, endpoint: Endpoint | undefined): string {
  const secrets = (endpoint?.secrets ?? []).filter((secret) => secret.length >= 6).sort((a, b) => b.length - a.length);
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text).replace(/\p{Cc}/gu, " ");
}

function notFoundAdvice(name: string, endpoint: Endpoint | undefined): string {
  if (endpoint?.protocol === "ollama")
    return `Fetch the model with \`ollama pull ${name.slice(name.indexOf("/") + 1)}\`.`;
  return `Check the model's name and the base URL${endpoint?.protocol.startsWith("openai") ? ", which usually ends in /v1" : ""}.`;
}

function retryAfter(http: Reported | undefined): number | undefined {
  const { "retry-after-ms": milliseconds, "retry-after": secondsOrDate = "" } = http?.responseHeaders ?? {};
  const googleSeconds = /"retryDelay":\s*"([\d.]+)s"/.exec(http?.responseBody ?? "")?.[1];
  const found = [
    Number(milliseconds),
    Number(secondsOrDate || googleSeconds) * 1000,
    Date.parse(secondsOrDate) - Date.now(),
  ].find(Number.isFinite);
  return found === undefined ? undefined : Math.max(0, found);
}
