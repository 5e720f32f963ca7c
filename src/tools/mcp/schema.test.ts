import { expect, test } from "vitest";
import { portableSchema } from "./schema.ts";

const text = { type: "string" };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });

test("a plain schema is kept, also fields that are named like keywords", () => {
  const plain = object({ definitions: text, required: text }, { required: ["required"], additionalProperties: false });
  expect(portableSchema({ $schema: "draft", ...plain })).toEqual(plain);
  expect(portableSchema({ type: "object" })).toEqual(object({}));
});

test("arrays get items, and only described fields stay required", () => {
  const loose = object(
    { any: { type: "array" }, pair: { type: "array", items: [text] } },
    { required: ["any", "gone"] },
  );
  expect(portableSchema(loose)).toEqual(
    object(
      { any: { type: "array", items: {} }, pair: { type: "array", items: { anyOf: [text] } } },
      { required: ["any"] },
    ),
  );
});

test("references are written out until they recur", () => {
  const $defs = { node: object({ name: text, next: { $ref: "#/$defs/node" } }) };
  expect(portableSchema(object({ head: { $ref: "#/$defs/node", description: "First" } }, { $defs }))).toEqual(
    object({ head: object({ name: text, next: { type: "object" } }, { description: "First" }) }),
  );
});

test("references that multiply stay bounded", () => {
  const fields = (n) => Object.fromEntries([..."abcdef"].map((name) => [name, { $ref: `#/$defs/${n}` }]));
  const $defs = Array.from({ length: 30 }, (_, n) => object(fields(n + 1)));
  expect(JSON.stringify(portableSchema(object(fields(0), { $defs }))).length).toBeLessThan(50_000);
});

test("a union at the top becomes one object that admits every branch", () => {
  const oneOf = [
    object({ kind: { const: "a" }, id: text }, { required: ["id"] }),
    object({ kind: { const: "b" }, id: text }),
  ];
  expect(portableSchema({ type: "object", oneOf, required: ["kind"] })).toEqual(
    object({ kind: { anyOf: [{ const: "a" }, { const: "b" }] }, id: text }, { required: ["kind"] }),
  );
});

test("keywords that are not standard are dropped, but not fields of their names", () => {
  const properties = { example: { type: "string", example: "a", "x-order": 1, minLength: 1 }, anything: true };
  expect(portableSchema({ type: "object", properties }).properties).toEqual({
    example: { type: "string", minLength: 1 },
    anything: {},
  });
});

test("allowed values that are not all words are described instead", () => {
  const properties = { word: { enum: ["a"] }, mixed: { enum: ["auto", 1] }, blank: { type: "string", const: "" } };
  expect(portableSchema({ type: "object", properties }).properties).toEqual({
    word: { enum: ["a"] },
    mixed: { description: 'One of ["auto",1].' },
    blank: { type: "string", description: 'One of [""].' },
  });
});
