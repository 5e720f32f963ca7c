import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdir, readdir, realpath, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { UsageError } from "../core/usage-error.ts";
import { DEFAULT_ROLE } from "../definitions/built-in-roles.ts";
import { confinementOf } from "../permissions/confinement.ts";
import { isProtected } from "../permissions/places.ts";
import type { OwnedTree } from "../runtime/owned-tree.ts";
import { treeFolder } from "../runtime/tree-folder.ts";
import { changeFile } from "../workspace/files.ts";
import { isWithin, realPathOf } from "../workspace/paths.ts";
import { privateFolder } from "../workspace/sandbox/enclosure.ts";
import { probeSandbox } from "../workspace/sandbox.ts";
import { Workspace } from "../workspace/workspace.ts";
import type { Backend } from "./backend.ts";
import { clone } from "./clone.ts";
import type { Plan } from "./launches.ts";
import { SERVER_LIMITS } from "./limits.ts";
import type { Environment } from "./schemas/environments.ts";

const SETUP_OUTPUT_CHARS = 4000;

/** A new session's folder. Inside `$TEAMLOOM_HOME`, the engine hides it from every other session. */
export async function makeWorkspace({ stateHome }: Backend, { workspace }: Environment): Promise<string> {
  if (workspace.type === "folder") return workspace.path;
  const folder = join(stateHome, "workspaces", randomUUID());
  await mkdir(folder, { recursive: true, mode: 0o700 });
  return realpath(folder);
}

/** A folder that an Admin named is never removed. */
export async function removeWorkspace({ stateHome }: Backend, { workspace }: Environment, root: string): Promise<void> {
  if (workspace.type === "folder") return;
  await remove(root);
  await remove(privateFolder(realPathOf(stateHome), "caches", root));
}

/** When a workspace that the server made was ready, by its volume's clock. What has changed since is the session's. */
export async function readyAt(stateHome: string, tree: string): Promise<number | undefined> {
  return (await stat(readyMark(stateHome, tree)).catch(() => undefined))?.mtimeMs;
}

function readyMark(stateHome: string, tree: string): string {
  return join(treeFolder(stateHome, tree), "ready");
}

/** Commands may leave folders that cannot be written to, as Go does in its cache. */
async function remove(folder: string): Promise<void> {
  const attempt = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await attempt().catch(() => promisify(execFile)("chmod", ["-R", "u+rwX", folder]).then(attempt, attempt));
}

/** Clones, runs the setup command, then writes the input files. What was cut short is done again from the start. */
export async function prepareWorkspace(
  backend: Backend,
  tree: OwnedTree,
  plan: Plan,
  signal: AbortSignal,
): Promise<void> {
  const { env, stateHome, userHome, launches } = backend;
  const { id, config } = tree.state;
  const [root, files] = [config.cwd, await launches.pendingFilesOf(id)];
  if (!root || !files) return;
  const { environment } = plan;
  const { workspace: source, network, setup_command: setup } = environment;
  const secrets = await backend.vaults.secretsOf(plan.vaultIds);

  const isOwn = source.type !== "folder";
  if (isOwn && (await readdir(root).catch(() => [])).length) await remove(root);
  if (isOwn) await mkdir(root, { recursive: true, mode: 0o700 });
  if (source.type === "git") {
    const token = source.token_secret && secrets[source.token_secret];
    if (source.token_secret && !token) throw new UsageError(`No vault of this session holds ${source.token_secret}.`);
    await clone(root, {
      url: new URL(source.url),
      ref: source.ref,
      token,
      privateHosts: network.private_hosts,
      env,
      signal,
    });
  }

  const probe = await probeSandbox(env);
  const workspace = new Workspace({
    root,
    stateHome,
    outputDir: join(treeFolder(stateHome, id), "output"),
    sandbox: "unavailable" in probe ? null : probe,
    env,
    passEnv: [],
    extraEnv: { ...environment.variables, ...secrets },
    processes: tree.processes,
  });
  const caller = {
    role: DEFAULT_ROLE,
    root,
    userHome,
    stateHome: workspace.stateHome,
    readable: [],
    sandboxed: workspace.sandboxed,
  };
  if (setup) {
    if ("unavailable" in probe && !plan.setupByAdmin)
      throw new UsageError(`Without a sandbox, only a setup command that an Admin saved can run. ${probe.unavailable}`);
    const { exitCode, output } = await workspace
      .run(setup, {
        confinement: confinementOf({ mode: "default", allow: [], ask: [], deny: [], directories: [] }, caller),
        network: network.enabled && network.shell,
        signal,
        timeoutMs: SERVER_LIMITS.setupMs,
        outputLimit: SETUP_OUTPUT_CHARS,
      })
      .finally(() => workspace.close());
    if (exitCode !== 0) throw new UsageError(`The setup command exited with ${exitCode}:\n${output.trimEnd()}`);
  }

  for (const { path, content, encoding } of files) {
    // A repository or a setup command may have left a link on the way.
    const location = await workspace.locate(`./${path}`);
    if (!isWithin(location.realPath, root) || isProtected(location.realPath, caller))
      throw new UsageError(`The input file ${path} leads out of the workspace, or into a protected part of it.`);
    await changeFile(location, () => Buffer.from(content, encoding));
  }
  if (isOwn) {
    await mkdir(treeFolder(stateHome, id), { recursive: true, mode: 0o700 });
    await writeFile(readyMark(stateHome, id), "");
  }
  await launches.markPrepared(id);
}
