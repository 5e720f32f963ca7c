import { createReadStream, fstatSync } from "node:fs";
import { LIMITS } from "../core/limits.ts";
import { UsageError } from "../core/usage-error.ts";
import { stderr } from "./terminal.ts";

/** No character takes more than three bytes for each unit of a string's length. */
const MAX_BYTES = 3 * LIMITS.briefChars;

/** What the user says: the argument, then the text of `file`. Either may be `-`, for standard input. */
export async function readBrief(argument: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (argument === "-" && file === "-") throw new UsageError("Standard input can be read only once.");
  const parts = [argument === "-" ? await readText("-") : argument, file === undefined ? file : await readText(file)];
  if (argument !== undefined && ![argument, file].includes("-") && isRedirected()) {
    stderr.line("Standard input is left unread. To add it to the text, give --file -");
  }
  const given = parts.filter((part) => part !== undefined);
  return given.length ? given.join("\n\n") : undefined;
}

function isRedirected(): boolean {
  const input = fstatSync(0);
  return input.isFIFO() || input.isFile();
}

/** The text of a file, or of standard input for `-`. */
export async function readText(path: string): Promise<string> {
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error(`it is over the limit of ${LIMITS.briefChars} characters`);
      chunks.push(chunk);
    }
    const text = new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
    if (text.includes("\0")) throw new Error("it holds NUL bytes; save it as UTF-8 text");
    if (!text.trim()) throw new Error("it is empty");
    return text.replace(/\r\n?/g, "\n").trimEnd();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? "it is not UTF-8; save it as UTF-8" : message;
    throw new UsageError(`Cannot read ${path === "-" ? "standard input" : path}: ${cause}.`);
  }
}
