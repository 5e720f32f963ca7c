// What this process has used.
import { readFileSync } from "node:fs";

/** User and system time of all its threads. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Not from `resourceUsage`, whose figure starts at the size of the parent process. */
export const peakRssMb = () => Number(/VmHWM:\s+(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]) / 1024;
