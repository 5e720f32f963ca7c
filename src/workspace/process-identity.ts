import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/** Names one process for good: unlike a pid, it never comes to mean another. Plain JSON. */
export type ProcessIdentity = {
  pid: number;
  /** When it started, in the system's own terms. */
  started: string;
  machine: string;
  boot: string;
  /** The pid namespace in which `pid` has its meaning. */
  namespace: string;
};

/** Descendants inherit this variable, which gives away those that have left their process group. */
export const MARK = "TEAMLOOM_PROCESS";

const LINUX = process.platform === "linux";
const DEATH_WAIT_MS = 2_000;

let self: ProcessIdentity | undefined;

export function currentProcess(): ProcessIdentity {
  self ??= {
    pid: process.pid,
    started: startOf(process.pid) ?? "",
    machine: `${hostname()} ${readOrEmpty("/etc/machine-id")}`.trim(),
    boot: LINUX
      ? readOrEmpty("/proc/sys/kernel/random/boot_id").trim()
      : execFileSync("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"], { encoding: "utf8" }).trim(),
    namespace: LINUX ? readlinkSync("/proc/self/ns/pid") : "",
  };
  return self;
}

/** The identity of a process that runs beside this one. */
export function identify(pid: number): ProcessIdentity {
  return { ...currentProcess(), pid, started: startOf(pid) ?? "" };
}

/** `elsewhere` means that it cannot be told from here: the process is on another machine or in another container. */
export function isAlive(identity: ProcessIdentity): "alive" | "dead" | "elsewhere" {
  const here = currentProcess();
  if (identity.boot !== here.boot) return identity.machine === here.machine ? "dead" : "elsewhere";
  if (identity.namespace !== here.namespace) return "elsewhere";
  const started = identity.pid === here.pid ? here.started : startOf(identity.pid);
  return started === identity.started ? "alive" : "dead";
}

/** The value of `MARK` for the descendants of a process. */
export function markOf({ pid, started }: ProcessIdentity): string {
  return `${pid}@${started}`;
}

/** Kills a recorded process and all that it started, and waits for them to go. Spares a later holder of its pid. */
export async function killGroup(identity: ProcessIdentity): Promise<void> {
  const here = currentProcess();
  if (identity.boot !== here.boot || identity.namespace !== here.namespace) return;
  await killFamily(identity, isAlive(identity) === "alive");
}

/** Like `killGroup`, for a caller that knows whether the group's id is still that process's, as its parent does. */
export async function killFamily(identity: ProcessIdentity, ownsGroup: boolean): Promise<void> {
  if (ownsGroup) kill(-identity.pid);
  for (let waited = 0; LINUX && waited < DEATH_WAIT_MS; waited += 2) {
    const left = survivors(identity, ownsGroup);
    if (left.length === 0) return;
    for (const pid of left) kill(pid);
    await sleep(2);
  }
}

function survivors(identity: ProcessIdentity, ownsGroup: boolean): number[] {
  const mark = `${MARK}=${markOf(identity)}`;
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => {
      const status = pid && pid !== process.pid ? statusOf(pid) : undefined;
      if (!status || Number(status.started) < Number(identity.started)) return false;
      if (ownsGroup && status.group === identity.pid) return true;
      return readOrEmpty(`/proc/${pid}/environ`).split("\0").includes(mark);
    });
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has gone already, or has become another user's.
  }
}

function startOf(pid: number): string | undefined {
  if (LINUX) return statusOf(pid)?.started;
  const { stdout } = spawnSync("/bin/ps", ["-o", "state=,lstart=", "-p", String(pid)], {
    encoding: "utf8",
    env: { LC_ALL: "C", TZ: "UTC" },
  });
  return /^[^Z\s]\S*\s+(.+)/.exec(stdout.trim())?.[1];
}

/** Nothing for a process that has ended, collected or not. The fields are those of proc_pid_stat(5). */
function statusOf(pid: number): { group: number; started: string | undefined } | undefined {
  const stat = readOrEmpty(`/proc/${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return stat && fields[0] !== "Z" && fields[0] !== "X" ? { group: Number(fields[2]), started: fields[19] } : undefined;
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}
