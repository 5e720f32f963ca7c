import { readFileSync, statSync } from "node:fs";
import { UsageError } from "../core/usage-error.ts";

const MIB = 1024 * 1024;

/** Over ten times the largest agent file seen in public repositories. */
const MAX_FILE_BYTES = MIB;

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A `readText` for a set of files that together may hold so many MiB. */
export function limitedReader(what: string, mib: number): (path: string) => string {
  let room = mib * MIB;
  return (path) => {
    const text = room > 0 ? readText(path) : "";
    room -= Buffer.byteLength(text);
    if (room <= 0) throw new UsageError(`the ${what} together reach the limit of ${mib} MiB`);
    return text;
  };
}

/** A small file's text, with `\n` line ends and no byte-order mark. Throws a `UsageError` that gives the cause. */
export function readText(path: string): string {
  try {
    const stats = statSync(path);
    // Reading a pipe or a device might never end.
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > MAX_FILE_BYTES) throw new Error("it is larger than 1 MiB");
    return utf8.decode(readFileSync(path)).replace(/\r\n?/g, "\n");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UsageError(code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? "it is not UTF-8; save it as UTF-8" : message);
  }
}
