import { z } from "@hono/zod-openapi";
import { SERVER_LIMITS } from "../limits.ts";

export const id = z.guid().toLowerCase();
export const time = z.iso.datetime();
export const count = z.int().positive().max(1_000_000_000);

/** Text that can go into a column or an argument, neither of which can hold NUL. */
export function plain(maxLength: number): z.ZodString {
  return z
    .string()
    .max(maxLength)
    .refine((text) => !text.includes("\0"), "cannot hold a NUL character");
}

export const name = plain(200).trim().min(1);
export const variableName = z.string().regex(/^[A-Za-z_]\w{0,127}$/, "must be the name of an environment variable");

/** A map of at most `entries` entries. */
export function mapOf<Value extends z.ZodType>(
  key: z.ZodString,
  value: Value,
  entries: number,
): z.ZodRecord<z.ZodString, Value> {
  return z.record(key, value).refine((map) => Object.keys(map).length <= entries, `has more than ${entries} entries`);
}

export const ErrorBody = z
  .object({
    code: z.string(),
    message: z.string(),
    details: z.object({ field: z.string() }).optional(),
  })
  .openapi("Error");
export type ErrorBody = z.infer<typeof ErrorBody>;

/** A place in a list or a journal. PostgreSQL's integers end at 2^31. */
export const position = z.coerce
  .number()
  .int()
  .min(0)
  .max(2 ** 31 - 1);

export const PageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(SERVER_LIMITS.pageSize).default(100),
  page_token: z
    .string()
    .regex(/^\d{0,9}$/, "must be the next_page_token of an earlier page")
    .optional(),
});
export type PageQuery = z.infer<typeof PageQuery>;

export interface Page<Item> {
  data: Item[];
  next_page_token: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ data: z.array(item), next_page_token: z.string().nullable() });
}

export const Budget = z
  .strictObject({ usd: z.number().positive(), calls: count, calls_per_assignment: count, tokens: count })
  .partial()
  .openapi("Budget");
export type Budget = z.infer<typeof Budget>;

export const TeamMode = z.enum(["auto", "on", "off"]);

/** What the server adds to an agent or an environment. */
export const Versioned = z.object({
  id,
  version: count,
  host_fields: z.array(z.string()).describe("The fields that reach the host. With any, only an Admin can change it."),
  created_at: time,
  updated_at: time,
});
export type Versioned = z.infer<typeof Versioned>;

export const openToDevelopers = z
  .boolean()
  .default(false)
  .describe("Lets Developers start and steer sessions with it, although it has host_fields.");
