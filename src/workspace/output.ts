import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { clip } from "../core/clip.ts";

const MAX_KEPT_BYTES = 256 * 2 ** 20;

/** The path for a new file of long output, in a folder that is private to the user. */
export function newOutputFile(folder: string): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return join(folder, `${randomBytes(6).toString("hex")}.txt`);
}

/** Collects a stream of text in bounded memory. Past `limit` characters it holds both ends, and a file has the whole. */
export class Output {
  readonly #limit: number;
  readonly #folder: string;
  #head = "";
  #tail = "";
  #length = 0;
  #file: string | undefined;
  #keptBytes = 0;
  /** Why the file stops short, if it does. */
  #shortfall: string | undefined;

  constructor(limit: number, folder: string) {
    this.#limit = limit;
    this.#folder = folder;
  }

  add(text: string): void {
    this.#length += text.length;
    if (this.#length > this.#limit) this.#keep(this.#file ? text : this.#head + text);
    if (this.#head.length < this.#limit) this.#head = (this.#head + text).slice(0, this.#limit);
    this.#tail = (this.#tail + text).slice(-this.#limit);
  }

  /** At most `limit` characters, unless that is too few even for the note that names the file. */
  text(): string {
    if (this.#length <= this.#limit) return this.#head;
    const hint = this.#shortfall ?? `all of it is in ${this.#file}`;
    const room = Math.max(0, this.#limit - hint.length - 50);
    // `clip` sees only the two ends, so its count of what it left out is put right.
    const unseen = this.#length - this.#head.length - this.#tail.length;
    const clipped = clip(this.#head + this.#tail, room, hint);
    const note = clipped.indexOf("\n[… ", Math.ceil(room / 2) - 1);
    return clipped.slice(0, note) + clipped.slice(note).replace(/\d+/, (count) => String(Number(count) + unseen));
  }

  /** Writing synchronously holds back a command that prints faster than the disk takes it. */
  #keep(text: string): void {
    if (this.#shortfall) return;
    try {
      this.#file ??= newOutputFile(this.#folder);
      appendFileSync(this.#file, text);
      this.#keptBytes += Buffer.byteLength(text);
      if (this.#keptBytes > MAX_KEPT_BYTES) {
        this.#shortfall = `the first ${MAX_KEPT_BYTES / 2 ** 20} MiB are in ${this.#file}`;
      }
    } catch (error) {
      this.#shortfall = `they could not be stored (${(error as NodeJS.ErrnoException).code})`;
    }
  }
}
