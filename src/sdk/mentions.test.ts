import { expect, test } from "vitest";
import { mentionsIn } from "./mentions.ts";

test.each([
  ["@Review", ["review"]],
  ["@review: why is a = {} here?", ["review"]],
  ["Have @explore, @plan and a second pair of eyes (@review) on it.", ["explore", "plan", "review"]],
  ["\n  Fix it.\r\n  - then ask @review.\r\n", ["review"]],
  ["```\n@plan\n```\n@review this", ["review"]],
])("%j mentions %j", (text, names) => {
  expect([...mentionsIn(text)]).toEqual(names);
});

test.each([
  "Write to me@review.org, review@plan, or @review.example.org",
  "Install @types/node, @review/core and left-pad@review",
  "My .npmrc has @review:registry=https://example.org",
  "Why does this fail?\n@review\ndef merge():\n    pass",
  "@Review @Plan\npublic void merge()",
  "Why?\n@review export class Merge",
  "Why?\nclass A:\n    @review\n    def merge(self): ...",
  "Why? @Review({ strict: true })",
  "Why?\nvoid merge(@Review String a, @Plan String b);",
  "Why?\n/** @review the first\n * @plan the second\n */",
  "Apply this:\n+@review\n-@plan",
  "Answer this:\n> ask @review first",
  "Why?\n~~~\nask @review first\n~~~\n```\nask @plan first",
])("%j mentions nobody", (text) => {
  expect([...mentionsIn(text)]).toEqual([]);
});
