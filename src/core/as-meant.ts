import type { Json, JsonObject } from "./messages.ts";

/** What other agent systems call our fields. A model that was trained on one of those keeps its words. */
const OTHER_NAMES: Record<string, string[]> = {
  agent: ["subagent_type", "agent_type"],
  approve: ["approved"],
  assignee: ["owner", "assigned_to"],
  background: ["run_in_background"],
  blocked_on: ["blocked_by", "depends_on", "dependencies"],
  file_path: ["path"],
  message: ["content", "text"],
  name: ["skill", "teammate"],
  note: ["notes", "reason", "description"],
  permission_mode: ["mode"],
  summary: ["result"],
  task_id: ["id"],
  task_ids: ["task_id"],
  text: ["content", "message"],
  title: ["subject"],
  to: ["recipient"],
};

/** Models add these to any call, and mean nothing by it. */
const PADDING = new Set(["description", "summary", "taskid", "activeform", "teamname"]);

/**
 * A call's input in the names and types of the tool's schema, wherever only one reading is possible. `ignored` lists
 * the fields that the tool has no use for.
 */
export function asMeant(given: JsonObject, schema: JsonObject): { input: JsonObject; ignored: string[] } {
  const fields = (schema.properties ?? {}) as Record<string, JsonObject>;
  const input = { ...given };
  const strays = new Set(Object.keys(given).filter((key) => !Object.hasOwn(fields, key) && !isBlank(given[key])));
  for (const [name, field] of Object.entries(fields)) {
    const spellings = [name, ...(OTHER_NAMES[name] ?? [])].map(wordKey);
    const stray = isBlank(input[name]) ? [...strays].find((key) => spellings.includes(wordKey(key))) : undefined;
    if (stray !== undefined) {
      input[name] = given[stray];
      delete input[stray];
      strays.delete(stray);
    }
    const value = input[name];
    if (typeof value === "string") input[name] = typed(value, field);
  }
  return { input, ignored: [...strays].filter((key) => !PADDING.has(wordKey(key))) };
}

/** A word without its case and separators. */
export function wordKey(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, "");
}

function isBlank(value: Json | undefined): boolean {
  return value === undefined || value === null || value === "" || (Array.isArray(value) && !value.length);
}

/** Small models write every value as a string. */
function typed(text: string, { type, enum: choices }: JsonObject): Json {
  if (Array.isArray(choices)) return choices.find((choice) => wordKey(String(choice)) === wordKey(text)) ?? text;
  if (type === undefined || type === "string") return text;
  try {
    const value: Json = JSON.parse(type === "boolean" ? text.toLowerCase() : text);
    const found = Array.isArray(value) ? "array" : typeof value;
    return found === (type === "integer" ? "number" : type) ? value : text;
  } catch {
    return text;
  }
}
