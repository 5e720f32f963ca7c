// Installs and builds whatever is missing or stale, so that `npm start` and `npm test` work on a fresh clone.
// It prints to stderr only, because `npm start -- run --json` owns stdout.
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const BUILT = "dist/.built";
const SOURCES = ["src", "tsconfig.json", "scripts/bundle.mjs", "package.json"];
const CONSOLE = "dist/web";
const CONSOLE_SOURCES = ["web", "package.json"];

function run(command, args, env) {
  const { status, error } = spawnSync(command, args, { stdio: ["ignore", 2, 2], env: { ...process.env, ...env } });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

function changedAt(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => changedAt(join(path, name))));
}

// The install runs this script again, as `prepare`, and by then the compiler is there.
if (!changedAt("node_modules/typescript/package.json")) {
  console.error("Installing dependencies. SQLite may have to be compiled, which takes a minute or two.");
  run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund"], { npm_config_global: "false" });
}

if (changedAt(BUILT) < Math.max(...SOURCES.map(changedAt))) {
  console.error("Building.");
  const stale = changedAt("dist") ? readdirSync("dist").filter((name) => `dist/${name}` !== CONSOLE) : [];
  for (const name of stale) rmSync(join("dist", name), { recursive: true });
  run(process.execPath, ["node_modules/typescript/bin/tsc", "--emitDeclarationOnly"]);
  run(process.execPath, ["scripts/bundle.mjs"]);
  writeFileSync(BUILT, "");
}

if (changedAt(`${CONSOLE}/index.html`) < Math.max(...CONSOLE_SOURCES.map(changedAt))) {
  console.error("Building the console.");
  // Under a test runner, NODE_ENV would select React's development build.
  run(process.execPath, ["node_modules/vite/bin/vite.js", "build", "web", "--logLevel", "warn"], {
    NODE_ENV: "production",
  });
}
