import { type ZodType, z } from "zod";
import { errorMessage } from "../core/error-message.ts";
import type { JsonObject } from "../core/messages.ts";
import { describeIssues } from "../tools/tool.ts";
import type { Host } from "./host.ts";

export function validatorFor(schema: JsonObject, known?: Host["schemas"]): ZodType {
  return known?.get(JSON.stringify(schema)) ?? z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema);
}

/** Reads an answer as the JSON that a schema asks for. Models like to put it in a code fence. */
export async function readOutput<Value>(
  text: string,
  schema: ZodType<Value>,
): Promise<{ value: Value } | { fault: string }> {
  try {
    const parsed = await schema.safeParseAsync(JSON.parse(text.trim().replace(/^```\w*\n([\s\S]*)```$/, "$1")));
    return parsed.success ? { value: parsed.data } : { fault: describeIssues(parsed.error) };
  } catch (error) {
    return { fault: errorMessage(error) };
  }
}
