import { Refusal } from "../../core/refusal.ts";
import { HttpClient, type Network, rootCause } from "./http-client.ts";

interface DownloadOptions {
  signal: AbortSignal;
  env: NodeJS.ProcessEnv;
  network?: Network;
}

export interface Download {
  response: Response;
  body: Buffer;
  /** The body went on past the limit. */
  cut: boolean;
}

export const DOWNLOAD_MEGABYTES = 5;
const DOWNLOAD_SECONDS = 30;

/** One request, bounded in time and size. A failure is a `Refusal` that names its cause, or the signal's reason. */
export async function download(
  url: URL,
  init: RequestInit,
  { signal, env, network }: DownloadOptions,
): Promise<Download> {
  const client = new HttpClient(env, network);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), DOWNLOAD_SECONDS * 1000);
  try {
    const response = await client.fetch(url, { ...init, signal: AbortSignal.any([signal, deadline.signal]) });
    return { response, ...(await readBody(response)) };
  } catch (error) {
    signal.throwIfAborted();
    if (deadline.signal.aborted) throw new Refusal(`${url.host} did not answer within ${DOWNLOAD_SECONDS} seconds.`);
    const cause = rootCause(error);
    throw cause instanceof Refusal ? cause : new Refusal(`The request to ${url.host} failed: ${cause.message}`);
  } finally {
    clearTimeout(timer);
    await client.close();
  }
}

async function readBody(response: Response): Promise<Omit<Download, "response">> {
  const limit = DOWNLOAD_MEGABYTES * 2 ** 20;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limit) break;
  }
  return { body: Buffer.concat(chunks, Math.min(size, limit)), cut: size > limit };
}
