import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";
import { LIMITS } from "../core/limits.ts";
import { Refusal } from "../core/refusal.ts";
import type { Confinement } from "../permissions/access.ts";
import { type CommandOptions, type CommandResult, runCommand } from "./command.ts";
import { type Environment, inheritedEnvironment, setInside } from "./environment.ts";
import { newOutputFile } from "./output.ts";
import { isWithin, type Location, realPathOf } from "./paths.ts";
import { type Launched, Processes, type ProcessRecord } from "./processes.ts";
import type { Sandbox } from "./sandbox/enclosure.ts";
import { findProtected } from "./sandbox/matches.ts";

export interface WorkspaceOptions {
  root: string;
  /** `$TEAMLOOM_HOME`. Sandboxed commands see only the parts of it that they are granted. */
  stateHome: string;
  /** Where over-long output is kept. */
  outputDir: string;
  sandbox: Sandbox | null;
  /** The owner's environment. Commands inherit an allow-list of it, and the names in `passEnv`. */
  env: Environment;
  passEnv: string[];
  /** Set for every command, once it is confined. */
  extraEnv?: Record<string, string>;
  processes: ProcessRecord;
}

export interface RunOptions extends CommandOptions {
  confinement: Confinement;
  network?: boolean;
  unsandboxed?: boolean;
  /** Set for this command, as it is. */
  env?: Record<string, string>;
}

/** A long-lived child with pipes. */
export interface Started extends Launched {
  child: ChildProcessWithoutNullStreams;
}

/** What the workspaces of one tree have in common. */
interface Shared {
  project: string;
  processes: Processes;
  running: Set<Promise<unknown>>;
  closing: AbortController;
}

/** An agent could lay one out with file tools, and even `git status` runs the programs that its configuration names. */
const NO_BARE_REPOSITORIES = {
  GIT_CONFIG_COUNT: "1",
  GIT_CONFIG_KEY_0: "safe.bareRepository",
  GIT_CONFIG_VALUE_0: "explicit",
};
/** A command is one argument of the shell, and Linux takes none of 128 KiB. */
const MAX_COMMAND_BYTES = 120_000;

/** The folder that a session works in, and the way to every process that it starts. */
export class Workspace {
  /** A real path, as is `stateHome`. */
  readonly root: string;
  readonly stateHome: string;
  readonly #home: string;
  readonly #options: WorkspaceOptions;
  #shared: Shared;
  #readable: string[] = [];
  readonly #nested = new Map<string, Promise<string[]>>();

  constructor(options: WorkspaceOptions) {
    this.root = realPathOf(resolve(options.root));
    this.stateHome = realPathOf(resolve(options.stateHome));
    this.#home = resolve(options.env.HOME || homedir());
    this.#options = options;
    this.#shared = {
      project: this.root,
      processes: new Processes(options.processes),
      running: new Set(),
      closing: new AbortController(),
    };
  }

  /** Whether commands run in the sandbox unless they ask not to. */
  get sandboxed(): boolean {
    return this.#options.sandbox !== null;
  }

  /** The same workspace rooted in a worktree, whose commands may also see `readable`. Closing either closes both. */
  at(root: string, { readable = [] }: { readable?: string[] } = {}): Workspace {
    const worktree = new Workspace({ ...this.#options, root });
    worktree.#shared = this.#shared;
    worktree.#readable = readable;
    return worktree;
  }

  /** Finds a path that is absolute, relative, or starts with `~` or `/workspace`. It need not exist. */
  async locate(named: string): Promise<Location> {
    if (named.includes("\0")) throw new Refusal("A path cannot hold a NUL character.");
    if (named.length > LIMITS.pathChars) throw new Refusal(`A path has at most ${LIMITS.pathChars} characters.`);
    let path = isWithin(named, "~") ? resolve(this.#home, `.${named.slice(1)}`) : resolve(this.root, named);
    if (isWithin(path, "/workspace") && !existsSync("/workspace")) path = join(this.root, relative("/workspace", path));
    // A task may name the project's own paths, and in a worktree they mean their copies.
    const { project } = this.#shared;
    if (isWithin(path, project) && !isWithin(path, this.root) && !isWithin(path, this.stateHome)) {
      path = join(this.root, relative(project, path));
    }
    return { path, realPath: realPathOf(path) };
  }

  async exists(path: string): Promise<boolean> {
    const location = await this.locate(path).catch(() => undefined);
    return location !== undefined && existsSync(location.realPath);
  }

  /** An absolute path as models are shown it: relative if it lies in the workspace. */
  nameOf(path: string): string {
    return isWithin(path, this.root) ? relative(this.root, path) || "." : path;
  }

  /** Stores over-long tool output, and gives the path to read it from. */
  async keepOutput(text: string): Promise<string> {
    const file = newOutputFile(this.#options.outputDir);
    await writeFile(file, text);
    return file;
  }

  /** Runs a shell command to its end. Nothing that it started outlives the call. */
  async run(command: string, options: RunOptions): Promise<CommandResult> {
    if (command.includes("\0")) throw new Refusal("A command cannot hold a NUL character.");
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
      throw new Refusal(`A command has at most ${MAX_COMMAND_BYTES} bytes. Put long text in a file with write.`);
    }
    const { running, closing } = this.#shared;
    const result = this.#run(command, { ...options, signal: AbortSignal.any([options.signal, closing.signal]) });
    running.add(result);
    return result.finally(() => running.delete(result));
  }

  /** Starts a long-lived child outside the sandbox, such as an MCP server. A missing program exits with 127. */
  async start(file: string, args: string[], { env }: { env?: Record<string, string> } = {}): Promise<Started> {
    const launch = { argv: [file, ...args], cwd: this.root, env: { ...this.#environment(true), ...env } };
    return (await this.#shared.processes.launch(launch, ["pipe", "pipe", "pipe"])) as Started;
  }

  /** Kills every process, and resolves when they are gone. Calls of `run` that are under way reject. */
  async close(): Promise<void> {
    const { processes, running, closing } = this.#shared;
    closing.abort(new Error("The workspace is closed."));
    await Promise.allSettled([processes.close(), ...running]);
    this.#options.sandbox?.tidy(this.stateHome);
  }

  async #run(command: string, options: RunOptions): Promise<CommandResult> {
    const { outputDir } = this.#options;
    const { processes, project } = this.#shared;
    const { confinement, signal, network = false } = options;
    signal.throwIfAborted();
    const sandbox = options.unsandboxed ? null : this.#options.sandbox;
    const env = this.#environment(network || !sandbox);
    const enclosure = await sandbox?.enclose({
      root: this.root,
      project,
      home: this.#home,
      stateHome: this.stateHome,
      confinement: {
        ...confinement,
        readable: [...confinement.readable, ...this.#readable, outputDir],
        protectedPaths: [...new Set([...confinement.protectedPaths, ...(await this.#nestedIn(confinement))])],
      },
      network,
      env,
      signal,
    });
    try {
      const extra = setInside(this.#options.extraEnv ?? {});
      const argv = [...(enclosure?.argv ?? []), ...extra.argv, shellOn(env.PATH ?? ""), "-c", command];
      const launch = {
        argv,
        cwd: this.root,
        env: { ...env, ...(enclosure?.env ?? NO_BARE_REPOSITORIES), ...extra.env, ...options.env },
      };
      return await runCommand(processes, launch, options, outputDir);
    } finally {
      enclosure?.release();
    }
  }

  /** Each folder is walked once, so what commands make later, such as a clone or a test's repository, stays theirs. */
  async #nestedIn({ readOnly, writable, protects }: Confinement): Promise<string[]> {
    if (readOnly || !protects) return [];
    const walks = [this.root, ...writable].map((folder) => {
      const walk = this.#nested.get(folder) ?? findProtected(folder, this.stateHome);
      this.#nested.set(folder, walk);
      return walk;
    });
    return (await Promise.all(walks)).flat().filter((path) => protects(path) && existsSync(path));
  }

  #environment(network: boolean): Record<string, string> {
    const { env, passEnv } = this.#options;
    return { HOME: this.#home, ...inheritedEnvironment(env, passEnv, network) };
  }
}

/** The system's shell comes first, and a relative entry of `PATH` never counts: a project could put its own there. */
function shellOn(path: string): string {
  const folders = ["/bin", ...path.split(":").filter(isAbsolute)];
  return folders.map((folder) => join(folder, "bash")).find(existsSync) ?? "/bin/sh";
}
