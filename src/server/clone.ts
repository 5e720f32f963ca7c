import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import { UsageError } from "../core/usage-error.ts";
import { isPublicAddress } from "../tools/web/address.ts";
import { CERTIFICATE_VARIABLES } from "../workspace/environment.ts";
import { git } from "../workspace/history/git.ts";

export interface CloneRequest {
  url: URL;
  ref?: string;
  token?: string;
  privateHosts: string[];
  /** The server's own, for its proxy and certificates. */
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

/** Clones into an empty folder. Git talks to the addresses that were judged here, and follows no redirect. */
export async function clone(folder: string, request: CloneRequest): Promise<void> {
  const { url, ref, token, signal } = request;
  const passed = Object.entries(request.env).filter(
    ([name]) => /^(https?|no)_proxy$/i.test(name) || CERTIFICATE_VARIABLES.includes(name),
  );
  // In the environment, since other users of the machine can read arguments.
  const credentials = token && {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`,
  };
  await git(
    ["clone", "--quiet", "--no-local", "--single-branch", ...(ref ? [`--branch=${ref}`] : []), "--", url.href, "."],
    {
      cwd: folder,
      signal,
      env: {
        ...Object.fromEntries(passed),
        ...credentials,
        GIT_ALLOW_PROTOCOL: url.protocol.slice(0, -1),
        GIT_TERMINAL_PROMPT: "0",
      },
      config: { "core.protectNTFS": "true", "http.followRedirects": "false", ...(await pinned(request)) },
    },
  );
}

async function pinned({ url, privateHosts }: CloneRequest): Promise<Record<string, string>> {
  if (url.protocol === "file:" || privateHosts.includes(url.hostname)) return {};
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const addresses = (await lookup(host, { all: true })).map(({ address }) => address);
  if (!addresses.every(isPublicAddress))
    throw new UsageError(`${url.hostname} is a private address. An Admin can list it in network.private_hosts.`);
  if (isIP(host)) return {};
  const port = url.port || (url.protocol === "https:" ? 443 : 80);
  const listed = addresses.map((address) => (isIP(address) === 6 ? `[${address}]` : address));
  return { "http.curloptResolve": `${host}:${port}:${listed.join(",")}` };
}
