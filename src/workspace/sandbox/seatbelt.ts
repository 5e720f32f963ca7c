import { mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { lineage } from "../paths.ts";
import { type Enclosure, type EnclosureRequest, privateFolder, type Sandbox } from "./enclosure.ts";
import { cacheEnvironment, publicNpmrc } from "./package-managers.ts";
import { type View, viewOf } from "./view.ts";

/** The macOS sandbox. It filters by path, so it needs no placeholders, and cannot give a path another content. */
export const seatbelt: Sandbox = { name: "sandbox-exec", enclose, tidy() {} };

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (subpath "/dev") (subpath "/private/var/db/timezone") (subpath "/private/var/db/dyld"))
(allow file-read* (subpath "/System/Cryptexes") (subpath "/System/Volumes/Preboot/Cryptexes"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger" "com.apple.logd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))`;

const NETWORK = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.dnssd.service" "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd"))`;

async function enclose(request: EnclosureRequest): Promise<Enclosure> {
  const { project, stateHome, network } = request;
  const view = await viewOf(request);
  const cache = privateFolder(stateHome, "caches", project);
  const npmrc = publicNpmrc(request);
  const scratch = mkdtempSync(join(privateFolder(stateHome, "scratch"), "tmp-"));
  view.show(cache, "write");
  view.show(scratch, "write");
  view.show(npmrc, "read");
  return {
    argv: ["/usr/bin/sandbox-exec", "-p", [BASE, ...(network ? [NETWORK] : []), ...fileRules(view)].join("\n")],
    env: { ...cacheEnvironment(cache), npm_config_userconfig: npmrc, TMPDIR: scratch, GIT_CONFIG_GLOBAL: "/dev/null" },
    release: () => rmSync(scratch, { recursive: true, force: true }),
  };
}

/** The last rule that matches decides, so outer paths come first. */
function fileRules(view: View): string[] {
  const entries = view.entries();
  const sights = entries.flatMap(([path, sight]) => {
    const where = `(subpath ${quote(path)})`;
    const reading = view.shows(path) ? `(allow file-read* ${where})` : `(deny file-read-data ${where})`;
    return [reading, `(${sight === "write" ? "allow" : "deny"} file-write* ${where})`];
  });
  // Renaming a folder would take what is guarded in it out of its rule.
  const guarded = entries.filter(([, sight]) => sight !== "write").flatMap(([path]) => lineage(dirname(path)));
  const pinned = [...new Set([...guarded, ...view.guardedLinks])].filter((path) => view.sightOf(path) === "write");
  return [...sights, ...pinned.map((path) => `(deny file-write-unlink (literal ${quote(path)}))`)];
}

function quote(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}
