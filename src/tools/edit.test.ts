import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { put } from "../workspace/workspace.fixture.ts";
import { edit } from "./edit.ts";
import { read } from "./read.ts";
import { replaceText } from "./replace-text.ts";
import { setUpTools } from "./workspace-tools.fixture.ts";

test.each([
  ["dollar signs are text", "a b", "b", "$& $1 $$", "a $& $1 $$"],
  ["LF matches CRLF", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"],
  ["new lines end like the file's", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
  ["mixed line ends stay", "a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\n"],
  ["a carriage return can be removed", "a\r\n", "a\r\n", "a\n", "a\n"],
  ["a byte order mark stays", "\ufeffé", "é", "è", "\ufeffè"],
])("%s", (_, content, old, fresh, result) => {
  expect(replaceText(Buffer.from(content), old, fresh, false).content.toString()).toBe(result);
});

test("replacing all agrees with plain replacement, for either line end", () => {
  const text = (minLength: number, maxLength: number) =>
    fc.string({ unit: fc.constantFrom("a", "é", "è", "\n"), minLength, maxLength });
  const agrees = fc.property(text(0, 20), text(1, 3), text(0, 4), fc.boolean(), (start, old, fresh, crlf) => {
    fc.pre(old !== fresh);
    const content = `\n${start}${old}${start}`;
    const ends = (lines: string) => (crlf ? lines.replaceAll("\n", "\r\n") : lines);
    const replaced = replaceText(Buffer.from(ends(content)), old, fresh, true);
    expect(replaced.content.toString()).toBe(ends(content.split(old).join(fresh)));
  });
  fc.assert(agrees, { seed: 1, numRuns: 1_000 });
});

test.each([
  ["", "empty"],
  ["z", "not in the file"],
  ["a", "3 times"],
  ["aa", "2 times"],
])("refuses to replace %j in aaa", (old, reason) => {
  expect(() => replaceText(Buffer.from("aaa"), old, "b", false)).toThrow(reason);
});

test("keeps the mode, and bytes that are not UTF-8", async () => {
  const { root, call } = setUpTools();
  put(root, { a: Buffer.from([0xe9, 0x61, 0xff]) });
  chmodSync(join(root, "a"), 0o770);
  await call(edit, { file_path: "a", old_string: "a", new_string: "b" });
  expect([...readFileSync(join(root, "a"))]).toEqual([0xe9, 0x62, 0xff]);
  expect(statSync(join(root, "a")).mode & 0o777).toBe(0o770);
});

test("teammates editing one file never lose an edit", async () => {
  const { root, session } = setUpTools();
  const names = Array.from({ length: 25 }, (_, n) => `<${n}>`);
  put(root, { a: names.join("") });
  await Promise.all(names.map((name) => session()(edit, { file_path: "a", old_string: name, new_string: `${name}!` })));
  expect(readFileSync(join(root, "a"), "utf8")).toBe(`${names.join("!")}!`);
});

test("gives a version only to a session that knew the content", async () => {
  const { root, call, session } = setUpTools();
  const change = async (by: typeof call, old_string: string) =>
    (await by(edit, { file_path: "f", old_string, new_string: "-" })).file?.version;
  put(root, { f: "abc" });
  await call(read, { file_path: "f" });
  expect(await change(call, "a")).toBeDefined();
  expect(await change(session(), "b")).toBeUndefined();
  expect(await change(call, "c")).toBeUndefined();
});
