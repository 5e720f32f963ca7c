import {
  chmodSync,
  existsSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { commitAll, git, lines, read, setUp, write } from "./history.fixture.ts";

const changed = async (history, spans) => (await history.diff(spans)).files.map(({ path }) => path);

test("diff and undo cover the run's changes and leave the user's, within one file too", async () => {
  const { project, history, span } = setUp({ a: lines(), gone: "x\n" });
  const first = await span(() => {
    write(project, { a: lines({ 1: "run" }), "new/b": "b\n" });
    rmSync(join(project, "gone"));
  });
  write(project, { a: lines({ 1: "run", 5: "user" }) });
  const spans = [first, await span(() => write(project, { a: lines({ 1: "again", 5: "user" }) }))];
  write(project, { a: lines({ 1: "again", 5: "user", 9: "later" }) });

  const { patch, files } = await history.diff(spans);
  expect(patch).toContain("+again");
  expect(patch).not.toContain("+user");
  expect(files).toEqual([
    { path: "a", change: "modified", added: 2, removed: 2 },
    { path: "gone", change: "deleted", added: 0, removed: 1 },
    { path: "new/b", change: "added", added: 1, removed: 0 },
  ]);
  expect(await history.undo(spans)).toMatchObject({ reverted: ["a", "gone", "new/b"], conflicts: [] });
  expect(read(project, "a")).toBe(lines({ 5: "user", 9: "later" }));
  expect(existsSync(join(project, "new"))).toBe(false);

  write(project, { "new/b": "b\n" });
  expect(await history.undo(spans)).toMatchObject({ reverted: [], conflicts: [] });
});

test("undo leaves a conflicting file as it is", async () => {
  const { project, history, span } = setUp({ a: "1\n", b: "1\n" });
  const run = await span(() => write(project, { a: "2\n", b: "2\n", c: "2\n" }));
  write(project, { a: "3\n", c: "3\n" });
  expect(await history.undo([run])).toMatchObject({ reverted: ["b"], conflicts: ["a", "c"] });
  expect([read(project, "a"), read(project, "c")]).toEqual(["3\n", "3\n"]);
});

test("bytes, odd names and nested repositories come back exactly, even once the user's repository is gone", async () => {
  const files = { crlf: "$Id: x $\r\nb\n", '-"é\n\t*': "odd", "inner/file": "nested", "kept.log": "tracked" };
  const { project, history, span } = setUp({ ...files, ".gitattributes": "* text eol=lf ident\n" });
  commitAll(join(project, "inner"));
  commitAll(project);
  write(project, { ".gitignore": "*.log\n" });
  const notUtf8 = Buffer.concat([Buffer.from(`${project}/`), Buffer.from([0xff])]);
  if (process.platform === "linux") writeFileSync(notUtf8, "raw");
  const run = await span(() => {
    for (const path of [...Object.keys(files).map((name) => join(project, name)), notUtf8])
      rmSync(path, { force: true });
    write(project, { "crlf/now-a-folder": "x" });
  });
  rmSync(join(project, ".git"), { recursive: true });
  expect((await history.undo([run])).conflicts).toEqual([]);
  for (const [path, content] of Object.entries(files)) expect(read(project, path)).toBe(content);
  if (process.platform === "linux") expect(readFileSync(notUtf8, "utf8")).toBe("raw");
});

test("a file that only became visible or ignored is neither deleted nor restored", async () => {
  const { project, history, span } = setUp({ ".gitignore": ".env\ndata/\n", ".env": "key", "data/x": "x", notes: "n" });
  const run = await span(() => write(project, { ".gitignore": "notes\n" }));
  expect((await history.undo([run])).reverted).toEqual([".gitignore"]);
  expect(read(project, ".env")).toBe("key");
});

test("included ignored files can be undone, and stay private", async () => {
  const { project, history, span } = setUp({ ".gitignore": ".env*\nout\n", ".env": "old", ".env2": "2", "out/a": "a" });
  chmodSync(join(project, ".env"), 0o600);
  const run = await span(async () => {
    for (const path of [".env", ".env2", "out/new"]) await history.include(join(project, path));
    write(project, { ".env": "new", "out/new": "x" });
    rmSync(join(project, ".env2"));
  });
  expect((await history.undo([run])).reverted).toEqual([".env", ".env2", "out/new"]);
  expect(read(project, ".env")).toBe("old");
  expect(statSync(join(project, ".env")).mode & 0o777).toBe(0o600);
});

test("dependencies, huge files and Teamloom's own home stay out without a .gitignore", async () => {
  const { project, history, span } = setUp({}, { home: "project/state" });
  const run = await span(() => {
    write(project, { "a/node_modules/x": "x", huge: "", small: "s", "state/journal": "j" });
    truncateSync(join(project, "huge"), 2 ** 30);
  });
  expect(await changed(history, [run])).toEqual(["small"]);
});

test("too much untracked data is refused before any is stored", async () => {
  const { project, history } = setUp(Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, ""])));
  for (let n = 0; n < 30; n++) truncateSync(join(project, `${n}`), 19 * 2 ** 20);
  await expect(history.snapshot()).rejects.toThrow("more than 512 MB of untracked files");
});

test.each([
  ["*.log\n/apps/*/dist\n/src\n", ["src/a"]],
  ["*\n", ["dist/a", "src/a", "x.log"]],
])("a subfolder follows its repository's rules %j unless it is ignored whole", async (rules, expected) => {
  const { top, project, history, span } = setUp({}, { folder: "repo/apps/web" });
  write(top, { "repo/.gitignore": rules });
  git(join(top, "repo"), "init", "-q");
  const run = await span(() => write(project, { "x.log": "", "dist/a": "", "src/a": "" }));
  expect(await changed(history, [run])).toEqual(expected);
});

test("undo does not write through a link that replaced a folder", async () => {
  const { top, project, history, span } = setUp({ "d/a": "1" });
  commitAll(project);
  const run = await span(() => write(project, { "d/a": "2" }));
  write(top, { "outside/a": "2" });
  rmSync(join(project, "d"), { recursive: true });
  symlinkSync("../outside", join(project, "d"));
  expect((await history.undo([run])).conflicts).toEqual(["d/a"]);
  expect(read(top, "outside/a")).toBe("2");
});

test("a missing git is named", async () => {
  const { top, history } = setUp({});
  vi.stubEnv("PATH", top);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(history.snapshot()).rejects.toThrow("need git");
});

test("the exact patch recreates binary files and text that is not UTF-8", async () => {
  const files = { "bin.dat": Buffer.from([0, 1, 255]), "latin.txt": Buffer.from("café\n", "latin1") };
  const { top, project, history, span } = setUp({});
  const { exactPatch } = await history.diff([await span(() => write(project, files))]);
  write(top, { "all.patch": exactPatch });
  git(top, "apply", "all.patch");
  expect(Object.keys(files).map((name) => readFileSync(join(top, name)))).toEqual(Object.values(files));
});
