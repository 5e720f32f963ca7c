import { UsageError } from "../core/usage-error.ts";
import type { Source } from "./origin.ts";
import { realPath } from "./paths.ts";
import { readText } from "./text-file.ts";

/** A file that holds one JSON object. Throws a `UsageError` that gives the cause. */
export function readJsonObject({ path, origin }: Source): Record<string, unknown> {
  const text = readText(path);
  if (text.trim() === "") {
    origin.report(path, "skipped: it is empty");
    return {};
  }
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    // The parser quotes the text, and a link may lead to a file that the reader of this message should not see.
    const cause = origin.contains(realPath(path)) ? `: ${withLine((error as Error).message, text)}` : "";
    throw new UsageError(`it is not JSON, which has no comments or trailing commas${cause}`);
  }
  if (!isObject(json)) throw new UsageError("it must hold one JSON object");
  refuseRepeatedKeys(text);
  return json;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function withLine(message: string, text: string): string {
  return message.replace(/\s+/g, " ").replace(/at position (\d+).*/, (_, at) => `on line ${lineOf(text, Number(at))}`);
}

/** `JSON.parse` keeps only the last of two keys, so a second "deny" would drop the first one's rules unseen. */
function refuseRepeatedKeys(json: string): void {
  const open: Set<string>[] = [];
  for (const { 0: token, 1: key, 2: colon, index } of json.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]/g)) {
    if (token === "{") open.push(new Set());
    else if (token === "}") open.pop();
    else if (key && colon) {
      if (open.at(-1)?.has(key)) throw new UsageError(`${key} on line ${lineOf(json, index)} repeats an earlier key`);
      open.at(-1)?.add(key);
    }
  }
}

function lineOf(text: string, index: number): number {
  return text.slice(0, index).split("\n").length;
}
