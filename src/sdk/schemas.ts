import { ZodType } from "zod";
import type { JsonObject } from "../core/messages.ts";
import { UsageError } from "../core/usage-error.ts";
import { validatorFor } from "../runtime/output-schema.ts";
import { jsonSchemaOf } from "../tools/tool.ts";

export type JsonSchema = { readonly [keyword: string]: unknown };

/** A zod 4 schema or a JSON Schema. */
export type Schema<Value = unknown> = ZodType<Value> | JsonSchema;

/** The type of the values that a schema accepts. For a JSON Schema it follows `type`, `enum`, `const` and `anyOf`. */
export type Infer<S> =
  S extends ZodType<infer Value>
    ? Value
    : S extends { const: infer Value }
      ? Value
      : S extends { enum: readonly (infer Value)[] }
        ? Value
        : S extends { anyOf: readonly (infer Option)[] }
          ? Infer<Option>
          : S extends { type: infer Type }
            ? OfType<Type extends readonly (infer One)[] ? One : Type, S>
            : unknown;

type OfType<Type, S> = Type extends "string"
  ? string
  : Type extends "number" | "integer"
    ? number
    : Type extends "boolean"
      ? boolean
      : Type extends "null"
        ? null
        : Type extends "array"
          ? (S extends { items: infer Item } ? Infer<Item> : unknown)[]
          : Type extends "object"
            ? S extends { properties: infer Fields }
              ? OfFields<Fields, RequiredIn<S>>
              : Record<string, unknown>
            : unknown;

type RequiredIn<S> = S extends { required: readonly (infer Key)[] } ? Key : never;

type OfFields<Fields, Required> = { -readonly [Key in keyof Fields & Required]: Infer<Fields[Key]> } & {
  -readonly [Key in Exclude<keyof Fields, Required>]?: Infer<Fields[Key]>;
};

/** A schema as models see it, and as it is checked. */
export function bothForms(what: string, schema: Schema): { json: JsonObject; validator: ZodType } {
  try {
    if (schema instanceof ZodType) return { json: jsonSchemaOf(schema), validator: schema };
    if (!isJsonSchema(schema)) throw new Error("it is neither");
    const json: JsonObject = JSON.parse(JSON.stringify(schema));
    return { json, validator: validatorFor(json) };
  } catch (cause) {
    throw new UsageError(`${what} must be a zod 4 schema or a JSON Schema: ${(cause as Error).message}`, { cause });
  }
}

/** Other libraries' validators have `~standard`. So has the JSON Schema that zod makes, which also names its dialect. */
function isJsonSchema(schema: unknown): boolean {
  return typeof schema === "object" && schema !== null && ("$schema" in schema || !("~standard" in schema));
}
