import { z } from "zod";
import { UsageError } from "../core/usage-error.ts";
import { nameKey } from "../permissions/rule.ts";
import { defineTool, type Tool, type ToolContext } from "../tools/tool.ts";
import { callback, checked } from "./checked.ts";
import { bothForms, type Infer, type Schema } from "./schemas.ts";

export interface ToolOptions<Input extends Schema> {
  name: string;
  description: string;
  /** The schema of an object. Input that does not match goes back to the model, and `run` is not called. */
  input: Input;
  /** A string goes to the model as it is, any other value as JSON, and an error as a failed call. */
  run(input: Infer<Input>, context: { signal: AbortSignal }): unknown;
  /** It changes nothing, so it runs beside its like, in read-only agents, and again after a crash. */
  readOnly?: boolean;
}

/** The runtime's prompts explain these to whoever has a tool of that name. */
const RESERVED = ["create_task", "update_task", "delegate", "delegate_to_member", "route_to_member", "skill"];

const toolOptions = z.strictObject({
  name: z
    .string()
    .regex(/^[a-z][\w-]{0,63}$/i, "expected a letter, then up to 63 letters, digits, _ or -")
    .refine(
      (name) => !/^mcp__/i.test(name) && !RESERVED.map(nameKey).includes(nameKey(name)),
      `${RESERVED.join(", ")} and mcp__… are Teamloom's own`,
    ),
  description: z.string().trim().min(1),
  input: z.unknown(),
  run: callback,
  readOnly: z.boolean().optional(),
});

const made = new WeakSet<Tool>();

/** Makes a function of the program into a tool for an agent. */
export function tool<const Input extends Schema>(options: ToolOptions<Input>): Tool {
  const { name, description, readOnly = false } = checked("tool", toolOptions, options);
  const { json, validator } = bothForms(`The input of ${name}`, options.input);
  if (json.type !== "object") throw new UsageError(`The input of ${name} must be the schema of an object.`);
  const defined = defineTool({
    name,
    description,
    effect: readOnly ? "reads" : "changes",
    input: validator,
    access: () => [{ kind: "custom", tool: name, readOnly }],
    run: async (input, { signal }: ToolContext) => ({
      text: asText(await options.run(input as Infer<Input>, { signal })),
    }),
  });
  made.add(Object.assign(defined, { schema: json }));
  return defined;
}

/** The `tools` option of an agent, a worker or a team. */
export const toolList = z
  .array(z.custom<Tool>((value) => made.has(value as Tool), "expected a tool made by tool()"))
  .superRefine((tools, context) => {
    const twin = tools.find(({ name }, at) => tools.findIndex((one) => nameKey(one.name) === nameKey(name)) < at);
    if (twin) context.addIssue(`two tools are called ${twin.name}, ignoring case and underscores`);
  });

function asText(value: unknown): string {
  if (value === undefined || value === "") return "(no output)";
  if (typeof value === "string") return value;
  try {
    return JSON.stringify(value, keepContent) ?? String(value);
  } catch (error) {
    // Told of a failure, the model would do it all again.
    return `The call succeeded, but its result cannot be shown: ${(error as Error).message}`;
  }
}

/** JSON would refuse the first of these, and show the others as `{}`. */
function keepContent(_key: string, value: unknown): unknown {
  if (typeof value === "bigint" || value instanceof Error) return String(value);
  return value instanceof Map || value instanceof Set ? [...value] : value;
}
