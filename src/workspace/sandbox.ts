import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import { oneLine } from "../core/clip.ts";
import type { Environment } from "./environment.ts";
import { bubblewrap } from "./sandbox/bubblewrap.ts";
import type { Sandbox } from "./sandbox/enclosure.ts";
import { seatbelt } from "./sandbox/seatbelt.ts";

type Probe = Sandbox | { unavailable: string };

const PROBE_TIMEOUT_MS = 20_000;
const probes = new Map<string, Promise<Probe>>();

/** The sandbox of this machine, proved by a forbidden write, or why there is none and the fix. Tried once per `PATH`. */
export function probeSandbox({ PATH = "" }: Environment = process.env): Promise<Probe> {
  const probe = probes.get(PATH) ?? find(PATH);
  probes.set(PATH, probe);
  return probe;
}

async function find(path: string): Promise<Probe> {
  if (process.platform === "darwin") return prove(seatbelt, "Run Teamloom outside any other sandbox.");
  if (process.platform !== "linux") return { unavailable: "The sandbox needs Linux or macOS. On Windows, use WSL 2." };
  const program = path
    .split(":")
    // `npm run` puts a project's own programs on PATH, and this one runs before anything is confined.
    .filter((folder) => isAbsolute(folder) && !folder.includes("/node_modules/"))
    .map((folder) => join(folder, "bwrap"))
    .find(existsSync);
  if (!program) {
    return { unavailable: "bubblewrap is not installed. Install it, as with `sudo apt-get install bubblewrap`." };
  }
  return prove(
    bubblewrap(program),
    "Allow it to create user namespaces: on Ubuntu, give bwrap an AppArmor profile with `userns`; in Docker, add " +
      "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.",
  );
}

async function prove(sandbox: Sandbox, fix: string): Promise<Probe> {
  let folder: string | undefined;
  try {
    folder = await realpath(await mkdtemp(join(tmpdir(), "teamloom-probe-")));
    await tryWrites(sandbox, folder);
    return sandbox;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    return { unavailable: `${sandbox.name} does not work here (${oneLine(stderr || message, 200)}). ${fix}` };
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}

async function tryWrites(sandbox: Sandbox, folder: string): Promise<void> {
  const root = join(folder, "workspace");
  await mkdir(root);
  const env = { PATH: "/usr/bin:/bin" };
  const signal = AbortSignal.timeout(PROBE_TIMEOUT_MS);
  const enclosure = await sandbox.enclose({
    root,
    project: root,
    home: join(folder, "home"),
    stateHome: join(folder, "state"),
    confinement: { readOnly: false, readable: [folder], writable: [], protectedPaths: [], frozen: [], hidden: [] },
    network: false,
    env,
    signal,
  });
  const [program = "", ...args] = [...enclosure.argv, "/bin/sh", "-c", "echo > ../forbidden; echo > allowed"];
  await promisify(execFile)(program, args, { cwd: root, env, signal }).finally(enclosure.release);
  if (existsSync(join(folder, "forbidden"))) throw new Error("a forbidden write went through");
  if (!existsSync(join(root, "allowed"))) throw new Error("an allowed write was lost");
}
