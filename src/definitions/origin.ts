import { createHash } from "node:crypto";
import { UsageError } from "../core/usage-error.ts";
import { isInside } from "../permissions/path-pattern.ts";
import type { Problem } from "./definitions.ts";
import { exists, realPath } from "./paths.ts";

/** Something that a project uses to widen access. Its fingerprint changes whenever it does. */
export interface Widening extends Problem {
  fingerprint: string;
  granted: boolean;
}

/** What one load has to tell the user. */
export class Findings {
  readonly problems: Problem[] = [];
  readonly widenings = new Map<string, Widening>();
  readonly #trusts: (fingerprint: string) => boolean;

  constructor(trusts: (fingerprint: string) => boolean) {
    this.#trusts = trusts;
  }

  report(path: string, message: string): void {
    this.problems.push(printableProblem(path, message));
  }

  request(path: string, message: string, detail: unknown): boolean {
    const fingerprint = createHash("sha256")
      .update(JSON.stringify([path, message, detail]))
      .digest("hex");
    const granted = this.#trusts(fingerprint);
    this.widenings.set(fingerprint, { ...printableProblem(path, message), fingerprint, granted });
    return granted;
  }
}

/** Whose files are being read: the user's, which may do anything, or a project's, which need trust to widen access. */
export class Origin {
  readonly owner: "user" | "project";
  /** The real path that relative paths and `/x` rules start from. A project's files stay inside it. */
  readonly root: string;
  readonly userHome: string;
  readonly #findings: Findings;
  /** Real paths outside the project that the user let it read, with all that is below them. */
  readonly #trusted: string[] = [];

  constructor(owner: Origin["owner"], root: string, userHome: string, findings: Findings) {
    this.owner = owner;
    this.root = root;
    this.userHome = userHome;
    this.#findings = findings;
  }

  /** The same owner's files in another folder. */
  at(root: string): Origin {
    return new Origin(this.owner, root, this.userHome, this.#findings);
  }

  report(path: string, message: string): void {
    this.#findings.report(path, message);
  }

  /** Whether the file may do `what`, which completes "it …". `detail` is whatever matters and the words leave out. */
  permits(path: string, what: string, detail?: unknown): boolean {
    return this.owner === "user" || this.#findings.request(path, what, detail);
  }

  /** Whether a real path may be read with no further trust. */
  contains(real: string): boolean {
    return this.owner === "user" || [this.root, ...this.#trusted].some((folder) => isInside(folder, real));
  }

  /** The real path of a file or folder, if it exists and may be read. `namedIn` is the file that refers to it. */
  reach(path: string, namedIn?: string): string | undefined {
    if (!exists(path)) return undefined;
    const real = realPath(path);
    if (this.contains(real)) return real;
    const what = `${namedIn ? "loads" : "links to"} ${real}, which is outside the project`;
    if (!this.permits(namedIn ?? path, what)) return undefined;
    this.#trusted.push(real);
    return real;
  }

  /** Reads one file among many, so a fault in it is reported and stops nothing else. */
  attempt<T>(path: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof UsageError || (error instanceof Error && "syscall" in error))) throw error;
      this.report(path, `skipped: ${error.message}`);
      return undefined;
    }
  }
}

/** A file or folder to read, and whose it is. */
export interface Source {
  path: string;
  origin: Origin;
}

/** Spells out the characters with which a file could hide or fake text in a terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

function printableProblem(path: string, message: string): Problem {
  return { path: printable(path), message: printable(message) };
}
