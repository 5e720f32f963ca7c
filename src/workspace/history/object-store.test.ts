import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { git, read, setUp, write } from "./history.fixture.ts";
import { History } from "./history.ts";

const everyObject = (folder) => git(folder, "cat-file", "--batch-all-objects", "--batch");

test("a checkout's git knows no earlier, ignored or denied content", async () => {
  const files = { ".gitignore": ".env", ".env": "SECRET 1", "keys/k": "SECRET 2", "old.txt": "SECRET 3", a: "1\n" };
  const { project, options, history } = setUp(files);
  await history.include(join(project, ".env"));
  await history.snapshot();
  rmSync(join(project, "old.txt"));
  const { path, readable } = await history.checkout("c", { hidden: [`${project}/keys/**`] });
  expect(readable.filter((folder) => !folder.startsWith(options.directory))).toEqual([]);

  write(path, { a: "2\n" });
  write(project, { "keys/new": "SECRET 4", b: "" });
  await history.reconcile("c");
  expect(git(path, "status", "-s")).toBe(" M a\n");
  expect(git(path, "diff")).toContain("-1\n+2");
  expect(everyObject(path)).not.toContain("SECRET");
  expect(await history.merge("c")).toEqual({ merged: ["a"], withheld: [] });
  expect(read(project, "keys/k")).toBe("SECRET 2");
});

test("erasing a tree frees what it alone stored, and other trees can still undo and merge", async () => {
  const many = Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`packed/${n}`, `file ${n}`]));
  const { project, options, history, span } = setUp({ ...many, ".gitignore": "*.env", "a.env": "before", a: "1" });
  const kept = await span(async () => {
    await history.include(join(project, "a.env"));
    write(project, { "a.env": "after", a: "2" });
  });
  write((await history.checkout("c")).path, { c: "work" });

  const other = new History({ ...options, directory: join(options.stateHome, "trees/2") });
  write(project, { "b.env": "SECRET" });
  await other.include(join(project, "b.env"));
  await other.snapshot();
  const stores = join(options.stateHome, "history");
  const store = join(stores, readdirSync(stores)[0], "git");
  expect(everyObject(store)).toContain("SECRET");
  await other.erase();
  expect(everyObject(store)).not.toContain("SECRET");

  expect(await history.merge("c")).toMatchObject({ merged: ["c"] });
  expect(await history.undo([kept])).toMatchObject({ reverted: ["a", "a.env"] });
  expect(read(project, "a.env")).toBe("before");
  await history.erase();
  expect(everyObject(store)).toBe("");
});

test("an edit made in the second of the checkout still shows in git status after a reconcile", async () => {
  const { history } = setUp({ a: "1\n" });
  await history.snapshot();
  await sleep(1020 - (Date.now() % 1000));
  const { path } = await history.checkout("c");
  write(path, { a: "2\n" });
  await sleep(1000);
  await history.reconcile("c");
  expect(git(path, "status", "-s")).toBe(" M a\n");
});
