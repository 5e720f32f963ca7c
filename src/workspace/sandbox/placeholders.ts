import { randomUUID } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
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

type Filed = Claim & { file: string };

/** A claim never changes, and with many commands under way each would otherwise read those of all the others. */
let known = new Map<string, Filed>();

/** An owner on another machine cannot be seen, so it counts as alive while its claim is fresh. A sweep is brief. */
const FRESH_MS = { holding: 60_000, sweeping: 2000 };

/** Tells a placeholder from an empty folder of the user's. */
const STICKY = 0o1000;

/** Gives each of `paths` that is missing a placeholder, until the function that this returns is called. */
export async function holdPlaceholders(stateHome: string, paths: string[], signal: AbortSignal): Promise<() => void> {
  if (paths.length === 0) return () => {};
  const folder = privateFolder(stateHome, "claims");
  const file = fileClaim(folder, { owner: currentProcess(), paths });
  // Rewriting its first byte, unlike `utimes`, takes the time from the volume. One that has been swept stays gone.
  const touch = (): Promise<void> => writeFile(file, "{", { flag: "r+" });
  const touching = setInterval(() => touch().catch(() => {}), FRESH_MS.holding / 6).unref();
  const release = (): void => {
    clearInterval(touching);
    sweepPlaceholders(stateHome, file);
  };
  try {
    while (claimsIn(folder).some((claim) => claim.sweeping && !isAbandoned(claim, file))) {
      await sleep(2, undefined, { signal });
      await touch();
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
    const over = claims.filter((claim) => claim.file === ended || isAbandoned(claim, announcement));
    const held = new Set(claims.filter((claim) => !over.includes(claim)).flatMap(({ paths }) => paths));
    const innermostFirst = over.flatMap(({ paths }) => paths).sort((a, b) => b.length - a.length);
    for (const path of innermostFirst) if (!held.has(path)) removePlaceholder(path);
    for (const { file } of over) rmSync(file, { force: true });
  } finally {
    rmSync(announcement, { force: true });
  }
}

/** `own` is a claim that was touched just now. */
function isAbandoned({ owner, sweeping, file }: Filed, own: string): boolean {
  const life = isAlive(owner);
  if (life !== "elsewhere") return life === "dead";
  // By the clock of the volume, which all its machines share.
  const [touched = 0, now = touched] = [file, own].map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs);
  return now - touched > FRESH_MS[sweeping ? "sweeping" : "holding"];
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

function claimsIn(folder: string): Filed[] {
  const files = readdirSync(folder).flatMap((name) => (name.endsWith(".json") ? `${folder}/${name}` : []));
  const claims = files.flatMap((file) => known.get(file) ?? readClaim(file));
  known = new Map(claims.map((claim) => [claim.file, claim]));
  return claims;
}

function readClaim(file: string): Filed | [] {
  try {
    return { ...JSON.parse(readFileSync(file, "utf8")), file };
  } catch {
    // It has just been dropped, or was cut short by a power failure.
    return [];
  }
}

function ignoring(codes: string[], act: () => void): void {
  try {
    act();
  } catch (error) {
    if (!codes.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}
