import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { exists, realPath } from "./paths.ts";

/** A project, and the state folder that holds what the user decided about it. */
export interface ProjectPlace {
  cwd: string;
  stateHome: string;
}

/** The fingerprints of what the user trusts. A damaged record matches nothing. */
export function recordedTrust(place: ProjectPlace): Set<string> {
  const path = join(recordFolder(place), "trusted");
  return new Set(exists(path) ? readFileSync(path, "utf8").split("\n") : []);
}

export async function recordTrust(place: ProjectPlace, fingerprints: string[]): Promise<void> {
  await writePrivately(join(recordFolder(place), "trusted"), fingerprints.join("\n"));
}

/** Forgets what the user trusted in a project, and the rules that they allowed always. */
export async function distrustProject(place: ProjectPlace): Promise<void> {
  await rm(recordFolder(place), { recursive: true, force: true });
}

/** Adds allow rules to every later run in this project. */
export async function allowAlways(place: ProjectPlace, rules: string[]): Promise<void> {
  // With a file for each rule, processes that answer at the same moment need no lock and lose nothing.
  const folder = join(recordFolder(place), "allow");
  for (const rule of rules) await writePrivately(join(folder, `${digest(rule)}.rule`), rule);
}

export function alwaysAllowed(place: ProjectPlace): string[] {
  const folder = join(recordFolder(place), "allow");
  const names = exists(folder) ? readdirSync(folder).filter((name) => name.endsWith(".rule")) : [];
  return names.map((name) => readFileSync(join(folder, name), "utf8")).sort();
}

function recordFolder({ cwd, stateHome }: ProjectPlace): string {
  return join(stateHome, "projects", digest(realPath(cwd)));
}

function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 32);
}

async function writePrivately(path: string, text: string): Promise<void> {
  const { default: writeAtomically } = await import("write-file-atomic");
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeAtomically(path, text, { mode: 0o600 });
}
