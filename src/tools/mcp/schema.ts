import type { Json, JsonObject } from "../../core/messages.ts";

/** References that are written out in one schema. Shared ones could otherwise multiply without bound. */
const MAX_REFERENCES = 200;
const MAX_DEPTH = 32;
const COMBINERS = ["allOf", "anyOf", "oneOf"];
const SUBSCHEMAS = [...COMBINERS, "items", "prefixItems", "additionalProperties", "not"];
/** Some models refuse a whole request over one keyword of a server's own, such as `x-order` or `example`. */
const KEYWORDS = [
  ...SUBSCHEMAS,
  ..."type title description default enum const format pattern properties required uniqueItems multipleOf".split(" "),
  ..."minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems".split(" "),
];

/**
 * A tool's input schema in the form that providers have in common: a plain object at the top, no references, `items`
 * on every array, and nothing required that is not described.
 */
export function portableSchema(root: JsonObject): JsonObject {
  let references = 0;

  function rewrite(node: Json | undefined, open: string[], depth: number): Json | undefined {
    if (depth > MAX_DEPTH) return {};
    if (Array.isArray(node)) return node.map((item) => rewrite(item, open, depth + 1) ?? {});
    if (!isObject(node)) return node;
    const { $ref, ...own } = node;
    if (typeof $ref === "string") {
      const target = resolve($ref, root);
      const inlined = open.includes($ref) || ++references > MAX_REFERENCES ? { type: target.type } : target;
      return rewrite({ ...inlined, ...own }, [...open, $ref], depth + 1);
    }
    const schema = Object.fromEntries(Object.entries(own).filter(([key]) => KEYWORDS.includes(key)));
    for (const key of SUBSCHEMAS) if (key in schema) schema[key] = rewrite(schema[key], open, depth + 1);
    if (isObject(schema.properties)) {
      const fields = Object.entries(schema.properties);
      // `true` means any value, but would reach Gemini as a boolean.
      schema.properties = Object.fromEntries(
        fields.map(([name, field]) => [name, rewrite(field === true ? {} : field, open, depth + 1)]),
      );
    }
    describeOddValues(schema);
    if (Array.isArray(schema.items)) schema.items = schema.items.length > 0 ? { anyOf: schema.items } : {};
    if ([schema.type].flat().includes("array")) schema.items ??= {};
    return depth === 0 ? schema : withKnownRequired(schema);
  }

  return withKnownRequired(flatten(rewrite(root, [], 0) as JsonObject));
}

/** Gemini takes only lists of words. Any other list of allowed values is put into the description. */
function describeOddValues(schema: JsonObject): void {
  const values = [schema.enum ?? ("const" in schema ? [schema.const] : undefined)].find(Array.isArray);
  const mayBeText = [schema.type ?? "string"].flat().includes("string");
  if (!values || (mayBeText && values.length > 0 && values.every((value) => value && typeof value === "string")))
    return;
  delete schema.enum;
  delete schema.const;
  schema.description = `${schema.description ?? ""} One of ${JSON.stringify(values)}.`.trim();
}

/** Gathers the fields of a top-level union or intersection into one object. */
function flatten(schema: JsonObject): JsonObject {
  const branches = (key: string): JsonObject[] => [schema[key]].flat().filter(isObject).map(flatten);
  const parts = [schema, ...COMBINERS.flatMap(branches)];
  const forms = new Map<string, Map<string, Json | undefined>>();
  for (const [name, field] of parts.flatMap(({ properties }) => Object.entries(properties ?? {}))) {
    forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(field), field));
  }
  const fields = [...forms].map(([name, all]) => [
    name,
    all.size > 1 ? { anyOf: [...all.values()] } : [...all.values()][0],
  ]);
  return {
    type: "object",
    properties: Object.fromEntries(fields),
    required: [...new Set([schema, ...branches("allOf")].flatMap(({ required }) => (required ?? []) as string[]))],
    ...(parts.length === 1 &&
      "additionalProperties" in schema && { additionalProperties: schema.additionalProperties }),
  };
}

function withKnownRequired({ required, ...schema }: JsonObject): JsonObject {
  const known = [required]
    .flat()
    .filter((name) => typeof name === "string" && Object.hasOwn(Object(schema.properties), name));
  return known.length > 0 ? { ...schema, required: known as string[] } : schema;
}

function resolve(reference: string, root: JsonObject): JsonObject {
  const [base, ...steps] = reference.split("/");
  let node: Json | undefined = base === "#" ? root : undefined;
  for (const step of steps) node = Object(node)[step.replaceAll("~1", "/").replaceAll("~0", "~")];
  return isObject(node) ? node : {};
}

function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
