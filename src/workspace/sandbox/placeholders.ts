import { randomUUID } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { currentProcess, isAlive, type ProcessIdentity } from "../process-identity.ts";
import { privateFolder, writeOnce } from "./enclosure.ts";

/*
 * Only what exists can be mounted read-only, so a missing protected path gets a placeholder while commands run. It is
 * an empty folder: git overlooks it, and `rmdir` can never take a user's work with it.
 *
 * Removing one also lifts its mount in every sandbox, so commands of all processes file claims. A claimant files and
 * then looks for sweeps; a sweeper announces itself and then looks for claims. One of them always sees the other.
 */

interface Claim {
  owner: ProcessIdentity;
  paths: string[];
  sweeping?: boolean;
}

/** Tells a placeholder from an empty folder of the user's. */
const STICKY = 0o1000;

/** Gives each of `paths` that is missing a placeholder, until the function that this returns is called. */
export async function holdPlaceholders(stateHome: string, paths: string[], signal: AbortSignal): Promise<() => void> {
  if (paths.length === 0) return () => {};
  const folder = privateFolder(stateHome, "claims");
  const file = fileClaim(folder, { owner: currentProcess(), paths });
  const release = (): void => sweepPlaceholders(stateHome, file);
  try {
    while (claimsIn(folder).some(([, { sweeping, owner }]) => sweeping && isAlive(owner) === "alive")) {
      await sleep(2, undefined, { signal });
    }
    for (const path of paths) ignoring(["EEXIST", "EACCES", "EROFS", "ENOTDIR"], () => mkdirSync(path, STICKY | 0o755));
  } catch (error) {
    release();
    throw error;
  }
  return release;
}

/** Drops the `ended` claim and those of dead owners, and removes the placeholders that nobody else claims. */
export function sweepPlaceholders(stateHome: string, ended?: string): void {
  const folder = privateFolder(stateHome, "claims");
  const announcement = fileClaim(folder, { owner: currentProcess(), paths: [], sweeping: true });
  try {
    const claims = claimsIn(folder);
    const over = claims.filter(([file, { owner }]) => file === ended || isAlive(owner) === "dead");
    const held = new Set(claims.filter((claim) => !over.includes(claim)).flatMap(([, { paths }]) => paths));
    const innermostFirst = over.flatMap(([, { paths }]) => paths).sort((a, b) => b.length - a.length);
    for (const path of innermostFirst) if (!held.has(path)) removePlaceholder(path);
    for (const [file] of over) rmSync(file, { force: true });
  } finally {
    rmSync(announcement, { force: true });
  }
}

function removePlaceholder(path: string): void {
  ignoring(["ENOENT", "ENOTDIR", "EACCES", "EPERM", "EROFS", "EBUSY"], () => {
    const stats = lstatSync(path);
    if (!stats.isDirectory() || !(stats.mode & STICKY)) return;
    // One that has been filled from outside the sandbox is now the user's.
    if (readdirSync(path).length > 0) chmodSync(path, stats.mode & ~STICKY);
    else ignoring(["ENOTEMPTY"], () => rmdirSync(path));
  });
}

function fileClaim(folder: string, claim: Claim): string {
  return writeOnce(join(folder, `${randomUUID()}.json`), JSON.stringify(claim));
}

function claimsIn(folder: string): [file: string, claim: Claim][] {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name): [string, Claim][] => {
      try {
        return [[join(folder, name), JSON.parse(readFileSync(join(folder, name), "utf8"))]];
      } catch {
        // It has just been dropped, or was cut short by a power failure.
        return [];
      }
    });
}

function ignoring(codes: string[], act: () => void): void {
  try {
    act();
  } catch (error) {
    if (!codes.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}
