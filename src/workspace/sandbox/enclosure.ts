import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Confinement } from "../../permissions/access.ts";

/** What one command may touch, and where it runs. */
export interface EnclosureRequest {
  root: string;
  /** The folder that the tree started in. Its worktrees share its package caches. */
  project: string;
  home: string;
  stateHome: string;
  confinement: Confinement;
  network: boolean;
  /** The command's environment, whose `PATH` says which toolchains it needs. */
  env: Record<string, string>;
  signal: AbortSignal;
}

/** The confinement of one command. */
export interface Enclosure {
  /** Goes before the command's own program and arguments. */
  argv: string[];
  env: Record<string, string>;
  /** To be called once all of the command's processes are gone. */
  release(): void;
}

export interface Sandbox {
  name: "bubblewrap" | "sandbox-exec";
  enclose(request: EnclosureRequest): Promise<Enclosure>;
  /** Removes from projects what an owner that was killed left there. */
  tidy(stateHome: string): void;
}

/** A folder of the sandbox's own. Each `owner` has its own, so that no project can poison another's caches. */
export function privateFolder(stateHome: string, name: string, owner = ""): string {
  const key = owner && createHash("sha256").update(owner).digest("hex").slice(0, 16);
  const folder = join(stateHome, "sandbox", name, key);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** Makes a file whose path stands for its content, so that one which is there already will do. */
export function writeOnce(file: string, text: string): string {
  if (!existsSync(file)) {
    const draft = `${file}.${randomUUID()}`;
    writeFileSync(draft, text);
    renameSync(draft, file);
  }
  return file;
}
