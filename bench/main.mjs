// `npm run bench [-- suite [argument…]]` prints the tables of docs/performance.md.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { benchFile } from "./processes.mjs";

const SUITES = ["tokens", "peers", "graphs", "wake-up", "start-up", "agent-files", "scale", "server", "console"];

/** Runs a command with loopback as its only network. */
const OFFLINE = [
  "unshare",
  "--map-root-user",
  "--net",
  "sh",
  "-c",
  'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"',
  "sh",
];

const succeeds = ([command, ...args], options) =>
  spawnSync(command, args, { stdio: "inherit", ...options }).status === 0;

function installPeers() {
  const manifest = readFileSync(benchFile("package.json"), "utf8");
  const oldest = JSON.parse(manifest).engines.node.slice(">=".length);
  if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0) {
    console.error(
      `The peers need Node ${oldest} or newer, and this is ${process.versions.node}, so they are left out.\n`,
    );
    return false;
  }
  // SQLite is compiled for one release of Node.
  const [stamp, wanted] = [benchFile("node_modules/.installed"), process.versions.modules + manifest];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return true;
  const npm = (...args) => succeeds(["npm", ...args], { cwd: benchFile("."), stdio: ["ignore", 2, 2] });
  const installed =
    npm("install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund") &&
    npm("rebuild", "better-sqlite3");
  if (installed) writeFileSync(stamp, wanted);
  return installed;
}

function runSuite(suite, args) {
  const command = [process.execPath, benchFile(`${suite}.mjs`), ...args];
  if (suite !== "peers") return succeeds(command);
  if (!installPeers()) return false;
  if (succeeds([...OFFLINE, "true"], { stdio: "ignore" })) return succeeds([...OFFLINE, ...command]);
  console.error("No network namespace can be made here, so the peers run with the network, but with no key.\n");
  return succeeds(command);
}

function refuse(reason) {
  console.error(reason);
  process.exit(2);
}

const [chosen, ...args] = process.argv.slice(2);
if (process.platform !== "linux") refuse("The benchmarks read /proc, so they need Linux.");
if (chosen && !SUITES.includes(chosen)) refuse(`There is no suite "${chosen}". Choose from ${SUITES.join(", ")}.`);

console.log(`Node ${process.versions.node} on ${availableParallelism()} cores of ${cpus()[0].model}\n`);
const unfinished = (chosen ? [chosen] : SUITES).filter((suite) => {
  console.log(`## ${suite} (load ${loadavg()[0].toFixed(1)})\n`);
  return !runSuite(suite, args);
});
if (unfinished.length) {
  console.error(`Not measured in full: ${unfinished.join(", ")}.`);
  process.exitCode = 1;
}
