import { readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { put } from "../workspace/workspace.fixture.ts";
import { read } from "./read.ts";
import { setUpTools } from "./workspace-tools.fixture.ts";
import { write } from "./write.ts";

test("creates a file with its folders, and may then overwrite it", async () => {
  const { root, call } = setUpTools();
  await call(write, { file_path: "a/b/c.txt", content: "one" });
  await call(write, { file_path: "a/b/c.txt", content: "two" });
  expect(readFileSync(join(root, "a/b/c.txt"), "utf8")).toBe("two");
  expect(readdirSync(join(root, "a/b"))).toEqual(["c.txt"]);
  await expect(call(write, { file_path: "a/b/c.txt/d", content: "" })).rejects.toThrow("needs a folder");
  await expect(call(write, { file_path: "a", content: "" })).rejects.toThrow("is a folder");
});

test("refuses to overwrite content that the session has not seen", async () => {
  const { root, call } = setUpTools();
  const overwrite = () => call(write, { file_path: "a", content: "new" });
  put(root, { a: "one" });
  await expect(overwrite()).rejects.toThrow("not read");
  await call(read, { file_path: "a" });
  put(root, { a: "two" });
  await expect(overwrite()).rejects.toThrow("changed since");
  put(root, { a: "one" });
  await overwrite();
  expect(readFileSync(join(root, "a"), "utf8")).toBe("new");
});

test("of two sessions that create one file, the second is refused", async () => {
  const { session } = setUpTools();
  const writes = ["a", "b"].map((content) => session()(write, { file_path: "x", content }));
  expect((await Promise.allSettled(writes)).map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test("writes through a link and keeps it", async () => {
  const { root, call } = setUpTools();
  symlinkSync("target", join(root, "link"));
  await call(write, { file_path: "link", content: "x" });
  expect([readlinkSync(join(root, "link")), readFileSync(join(root, "target"), "utf8")]).toEqual(["target", "x"]);
});
