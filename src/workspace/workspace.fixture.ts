import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import type { Confinement } from "../permissions/access.ts";
import type { ProcessIdentity } from "./process-identity.ts";
import { probeSandbox } from "./sandbox.ts";
import { type RunOptions, Workspace, type WorkspaceOptions } from "./workspace.ts";

const probe = await probeSandbox();
export const sandbox = "unavailable" in probe ? null : probe;
export const skipSandbox = sandbox?.name !== "bubblewrap" && process.env.TEAMLOOM_TEST_ALL !== "1";

export function put(folder: string, files: Record<string, string | Buffer>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: content.toString().startsWith("#!") ? 0o755 : 0o644 });
  }
}

/** A made-up home folder with a project and a state folder in it, removed when the test ends. */
export function setUp(change: (home: string) => Partial<WorkspaceOptions> = () => ({})) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "teamloom-test-")));
  const stateHome = join(home, ".teamloom");
  const recorded = new Set<ProcessIdentity>();
  const options: WorkspaceOptions = {
    root: join(home, "project"),
    stateHome,
    outputDir: join(stateHome, "output"),
    sandbox: null,
    env: { HOME: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` },
    passEnv: [],
    processes: {
      started: async (identity) => void recorded.add(identity),
      ended: (identity) => void recorded.delete(identity),
    },
    ...change(home),
  };
  const { root } = options;
  mkdirSync(root, { recursive: true });
  const workspace = new Workspace(options);
  const confinement: Confinement = {
    readOnly: false,
    readable: [],
    writable: [],
    protectedPaths: [".git", ".claude", ".mcp.json"].map((name) => join(root, name)),
    frozen: [],
    hidden: [],
  };
  onTestFinished(async () => {
    await workspace.close();
    rmSync(home, { recursive: true, force: true });
  });
  const defaults = { confinement, signal: new AbortController().signal, timeoutMs: 50_000, outputLimit: 10_000 };
  const run = (command: string, more: Partial<RunOptions> = {}, where = workspace) =>
    where.run(command, { ...defaults, ...more });
  return { home, root, stateHome, options, workspace, confinement, recorded, run };
}
