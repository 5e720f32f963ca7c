import { z } from "zod";
import type { Image, JsonObject } from "../core/messages.ts";
import { Refusal } from "../core/refusal.ts";
import type { Access } from "../permissions/access.ts";

/** What every tool is given. Each family of tools extends it with the little more that it needs. */
export interface ToolContext {
  signal: AbortSignal;
  /** Characters of output that suit the model's window. The runtime clips what is longer and keeps the rest readable. */
  outputLimit: number;
  takesImages: boolean;
}

export interface ToolOutput {
  text: string;
  isError?: boolean;
  images?: Image[];
  /** The file that the call read or wrote: its real path, and its version if the session now knows its content. */
  file?: { path: string; version?: string; wrote?: boolean };
}

export interface Tool<Context = ToolContext, Output = ToolOutput, Input = unknown> {
  name: string;
  /** The name that rules know it by, where that had to be shortened for models. */
  fullName?: string;
  description: string;
  /** The JSON Schema that models see. */
  schema: JsonObject;
  /**
   * - `reads`: runs beside its like, and again after a crash.
   * - `changes`: runs alone and at most once.
   * - `records`: its effect is events, committed with its result. It runs alone, and again after a crash.
   */
  effect: "reads" | "changes" | "records";
  /** Throws a `Refusal` that shows the right shape. */
  parse(input: JsonObject): Promise<Input>;
  /** What the call would do. It runs only if all of it is allowed. */
  access?(input: Input, context: Context): Access[] | Promise<Access[]>;
  run(input: Input, context: Context): Output | Promise<Output>;
}

type Definition<Context, Output, Input> = Omit<Tool<Context, Output, Input>, "schema" | "parse"> & {
  input: z.ZodType<Input>;
};

/** Makes a tool whose one zod schema both describes and checks its input. */
export function defineTool<Context, Input, Output = ToolOutput>({
  input,
  ...tool
}: Definition<Context, Output, Input>): Tool<Context, Output, Input> {
  const schema = jsonSchemaOf(input);
  return {
    ...tool,
    schema,
    async parse(raw) {
      const parsed = await input.safeParseAsync(withoutBlanks(raw, schema));
      if (parsed.success) return parsed.data;
      throw new Refusal(`Wrong input: ${describeIssues(parsed.error)}. Call ${tool.name} with ${shapeOf(schema)}.`);
    },
  };
}

/** The JSON Schema of a zod schema, without the noise that costs tokens in every request. */
export function jsonSchemaOf(schema: z.ZodType): JsonObject {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return rest as JsonObject;
}

export function describeIssues(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${path.join(".")}: ${message}` : message)).join("; ");
}

/** Many models fill the optional fields that they do not need with `null`. Where a schema allows one, it is meant. */
function withoutBlanks(input: JsonObject, schema: JsonObject): JsonObject {
  const required = (schema.required ?? []) as string[];
  const fields = (schema.properties ?? {}) as JsonObject;
  const meant = (key: string): boolean =>
    required.includes(key) || allowsNull(fields[key] ?? schema.additionalProperties);
  return Object.fromEntries(Object.entries(input).filter(([key, value]) => value !== null || meant(key)));
}

function allowsNull(field: unknown): boolean {
  const { type, anyOf = [] } = Object(field);
  return [type].flat().includes("null") || anyOf.some(allowsNull);
}

function shapeOf(schema: JsonObject): string {
  const required = (schema.required ?? []) as string[];
  const fields = Object.entries((schema.properties ?? {}) as Record<string, JsonObject>).map(([key, field]) => {
    const type = Array.isArray(field.enum) ? field.enum.join(" | ") : (field.type ?? "any");
    return `${key}${required.includes(key) ? "" : "?"}: ${type}`;
  });
  return `{${fields.join(", ")}}`;
}
