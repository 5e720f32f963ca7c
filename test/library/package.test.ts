import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";

const PRINTS: Record<string, string> = {
  agent: "completed 12",
  board: "completed 3 tasks, 3 model calls",
  cancelling: "cancelled,running\n2",
  delegation: "Ready to release.\nSecurity agrees.\nNo risks.\ncompleted,completed,completed",
  orchestration: "0\n[api] 50000\n[confirm [review a.ts]],[confirm [review b.ts]]",
  planning: "1. Rename it. 2. Update the callers. Renamed.",
  resumable: "2 lanes, 2 model calls",
  "stream-and-resume": "Rain in Bergen.\npaused\nTake a coat.",
  team: "coordinate An article.\nroute A draft.\ncollaborate Facts and a draft.\ntasks All done.",
};

const base = mkdtempSync(join(tmpdir(), "teamloom-package-"));
const project = join(base, "project");
let compiled: { status: number | null; stdout: string };

function node(...args: string[]) {
  const env = { PATH: process.env.PATH, HOME: join(base, "home") };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: project,
    env,
    encoding: "utf8",
    timeout: 50_000,
  });
  return { status, stdout: stdout.trimEnd(), stderr };
}

/** A project that has the packed tarball, zod and the examples, and none of our development dependencies. */
beforeAll(() => {
  const npm = (cwd: string, ...args: string[]) => execFileSync("npm", args, { cwd, encoding: "utf8", stdio: "pipe" });
  cpSync("examples", project, { recursive: true });
  mkdirSync(join(base, "home"));
  const tarball = join(base, npm(".", "pack", "--pack-destination", base).trim().split("\n").at(-1) ?? "");
  const { zod } = JSON.parse(readFileSync("package.json", "utf8")).dependencies;
  const manifest = { type: "module", dependencies: { teamloom: `file:${tarball}`, zod } };
  writeFileSync(join(project, "package.json"), JSON.stringify(manifest));
  npm(project, "install", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund");
  // Compiling SQLite again would take minutes.
  const binary = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";
  cpSync(binary, join(project, binary));

  const compilerOptions = { strict: true, skipLibCheck: false, module: "nodenext", target: "es2023", outDir: "out" };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  compiled = node(resolve("node_modules/typescript/bin/tsc"));
}, 300_000);

afterAll(() => rmSync(base, { recursive: true, force: true }));

test("the examples and the published declarations type-check under strict", () => {
  expect(compiled).toMatchObject({ status: 0, stdout: "" });
});

test.each(readdirSync("examples").map((file) => file.replace(/\.ts$/, "")))("the example %s runs", (name) => {
  expect(node(`out/${name}.js`)).toEqual({ status: 0, stdout: PRINTS[name], stderr: "" });
});

test("a new process skips a workflow's finished lanes, and exits without close()", () => {
  node("out/resumable.js");
  expect(node("out/resumable.js")).toMatchObject({ status: 0, stdout: "2 lanes, 0 model calls" });
});

test("importing the library prints nothing and leaves nothing running", () => {
  const quiet = { status: 0, stdout: "", stderr: "" };
  expect(node("--input-type=module", "-e", 'import "teamloom"; import "teamloom/testing";')).toEqual(quiet);
});
