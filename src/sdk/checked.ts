import { type ZodType, z } from "zod";
import { UsageError } from "../core/usage-error.ts";
import { parseRule } from "../permissions/rule.ts";
import { describeIssues } from "../tools/tool.ts";

/** What a program passed, as its schema reads it. Programs in plain JavaScript have no other check. */
export function checked<Value>(what: string, schema: ZodType<Value>, given: unknown): Value {
  const parsed = schema.safeParse(given);
  if (!parsed.success) throw new UsageError(`Wrong ${what}: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

export const count = z.int().positive();

export const callback = z.custom((value) => typeof value === "function", "expected a function");

const abortSignal = z.instanceof(AbortSignal, { error: "expected an AbortSignal" });

export const callOptions = z.strictObject({ signal: abortSignal.optional() });

/** The name of an agent, a team or a lane. */
export const displayName = z
  .string()
  .trim()
  .regex(/^\P{Cc}{1,100}$/u, "expected one line of 1 to 100 characters");

export const modelOrName = z.custom(
  (value) => typeof value === "string" || /^v[34]$/.test(Object(value).specificationVersion),
  'expected "provider/id", or an AI SDK language model of specification v3 or v4',
);

export const rules = z.array(
  z.string().superRefine((text, context) => {
    const rule = parseRule(text);
    if ("problem" in rule) context.addIssue(rule.problem);
  }),
);
