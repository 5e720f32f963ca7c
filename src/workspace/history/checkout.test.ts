import { chmodSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { commitAll, git, lines, read, setUp, write } from "./history.fixture.ts";
import { History } from "./history.ts";
import { Ledger } from "./ledger.ts";

test.each([true, false])("six checkouts merge with one conflict (git repository: %s)", async (isRepository) => {
  const { project, options, history } = setUp({ shared: lines() });
  if (isRepository) commitAll(project);
  write(project, { shared: lines({ 9: "uncommitted" }) });
  const names = ["a", "b", "c", "d", "e", "../f"];
  const checkouts = await Promise.all(names.map((name) => new History(options).checkout(name)));
  for (const [n, { path }] of checkouts.entries()) write(path, { [`own${n}`]: "x" });
  const [a, b] = checkouts.map(({ path }) => path);
  write(a, { shared: lines({ 1: "a", 9: "uncommitted" }) });
  write(b, { shared: lines({ 1: "b", 9: "uncommitted" }) });
  expect(git(a, "status", "--porcelain")).toBe(" M shared\n?? own0\n");
  expect(await history.checkout("a")).toEqual(checkouts[0]);

  const results = await Promise.all(names.map((name) => history.merge(name)));
  expect(results.filter((result) => "conflicts" in result)).toEqual([{ conflicts: ["shared"] }]);
  expect(existsSync(join(project, "own1"))).toBe(false);
  expect(await history.reconcile("b")).toEqual(["shared"]);
  expect(await history.reconcile("b")).toEqual(["shared"]);
  expect(read(b, "shared")).toContain("<<<<<<< your checkout\nb\n=======\na\n>>>>>>> the project\n");
  expect(await history.merge("b")).toEqual({ conflicts: ["shared"] });
  write(b, { shared: lines({ 1: "ab", 9: "uncommitted" }) });
  expect(await history.merge("b")).toEqual({ merged: ["own1", "shared"], withheld: [] });
  expect(await history.merge("b")).toEqual({ merged: ["own1", "shared"], withheld: [] });
  expect(read(project, "shared")).toBe(lines({ 1: "ab", 9: "uncommitted" }));
  for (const name of names) expect(await history.remove(name)).toBe(true);
  expect(await history.kept()).toEqual([]);
});

test("a review starts from sealed work and merges only its own changes", async () => {
  const { project, history } = setUp({ a: "0\n" });
  write((await history.checkout("one")).path, { a: "1\n", b: "b" });
  write((await history.checkout("two")).path, { a: "2\n" });
  const review = await history.checkout("review", {
    including: [await history.seal("one"), await history.seal("two")],
  });
  expect([read(review.path, "b"), review.contested]).toEqual(["b", ["a"]]);
  write(review.path, { findings: "ok" });
  expect(await history.merge("review")).toMatchObject({ merged: ["findings"] });
  expect(read(project, "a")).toBe("0\n");
});

test("checkouts with an untracked file, a sealed commit or a broken git status are kept", async () => {
  const { history } = setUp({});
  write((await history.checkout("untracked")).path, { new: "x" });
  const sealed = await history.checkout("sealed");
  write(sealed.path, { new: "x" });
  await history.seal("sealed");
  rmSync(join(sealed.path, "new"));
  write((await history.checkout("broken")).path, { ".git": "nonsense" });
  for (const name of ["untracked", "sealed", "broken"]) expect(await history.remove(name)).toBe(false);
  expect(await history.kept()).toHaveLength(3);
});

test("guarded files merge only when allowed, and ignored files are never overwritten", async () => {
  const { project, history } = setUp({ ".gitignore": ".env\nout\n", ".env": "secret" });
  const { path } = await history.checkout("a");
  for (const file of [".env", "out/report"]) await history.include(join(path, file));
  write(path, { ".env": "mine", "out/report": "r", "out/built": "b", "sub/.Claude/x": "x", ".mcp.json": "{}" });
  expect(await history.merge("a")).toEqual({ conflicts: [".env"] });
  expect(await history.reconcile("a")).toEqual([".env"]);
  expect(read(path, ".env")).toBe("mine");
  rmSync(join(path, ".env"));
  expect(await history.merge("a", { allow: [".mcp.json"] })).toEqual({
    merged: [".mcp.json", "out/report"],
    withheld: ["sub/.Claude/x"],
  });
  expect(read(project, ".env")).toBe("secret");
  expect(await history.remove("a")).toBe(false);
});

test("conflicts that markers cannot show still need the author's decision", async () => {
  const { project, history } = setUp({ image: "\0a", deleted: "text\n" });
  const { path } = await history.checkout("a");
  write(path, { image: "\0mine", deleted: "edited\n", place: "file" });
  write(project, { image: "\0user", "place/inner": "user" });
  rmSync(join(project, "deleted"));
  expect(await history.reconcile("a")).toEqual(["deleted", "image", "place"]);
  expect(await history.merge("a")).toEqual({ conflicts: ["deleted", "image"] });
  expect(read(path, "image~project")).toBe("\0user");
  for (const file of ["image~project", "deleted", "place"]) rmSync(join(path, file));
  expect(await history.merge("a")).toMatchObject({ merged: ["image"] });
  expect(read(project, "place/inner")).toBe("user");
});

test.each([false, true])("dependencies are there, with workspace links (copied: %s)", async (copyDependencies) => {
  const { project, history } = setUp({ "lib/index.js": "", "app/node_modules/dep/index.js": "dep" });
  mkdirSync(join(project, "app/node_modules/@own"));
  symlinkSync("../../../lib", join(project, "app/node_modules/@own/lib"));
  const { path, readable } = await history.checkout("a", { copyDependencies });
  expect(realpathSync(join(path, "app/node_modules/dep"))).toBe(
    join(copyDependencies ? path : project, "app/node_modules/dep"),
  );
  expect(realpathSync(join(path, "app/node_modules/@own/lib"))).toBe(join(path, "lib"));
  expect(readable).toContain(join(project, "app/node_modules"));
  write(path, { "app/node_modules/.cache/x": "x" });
  expect(git(path, "status", "--porcelain")).toBe("");
  expect(await history.remove("a")).toBe(true);
  expect(read(project, "app/node_modules/dep/index.js")).toBe("dep");
});

test("no hook, filter or monitor runs, and the user's index stays as it is", async () => {
  const { top, project, history } = setUp({ a: "1", ".gitattributes": "* filter=f diff=f merge=f\n" });
  commitAll(project);
  const script = join(top, "script");
  write(top, { script: `#!/bin/sh\ntouch ${top}/ran\n` });
  chmodSync(script, 0o755);
  for (const key of ["core.fsmonitor", "filter.f.clean", "filter.f.smudge", "diff.f.textconv"]) {
    git(project, "config", key, script);
  }
  const index = readFileSync(join(project, ".git/index"));
  const before = await history.snapshot();
  const { path } = await history.checkout("a");
  write(path, { a: "2", ".git": `gitdir: ${project}/.git\n` });
  await history.merge("a");
  expect((await history.diff([{ before, after: await history.snapshot() }])).patch).toContain("+2");
  expect(existsSync(join(top, "ran"))).toBe(false);
  expect(readFileSync(join(project, ".git/index"))).toEqual(index);
});

test("a merge that a crash cut short is taken back, keeping later edits, and can be repeated", async () => {
  const { project, options, history } = setUp({ a: lines(), place: "file" });
  const { path } = await history.checkout("a");
  rmSync(join(path, "place"));
  write(path, { a: lines({ 1: "agent" }), "place/deep/inner": "x" });
  const { save } = Ledger.prototype;
  const crash = vi.spyOn(Ledger.prototype, "save").mockImplementation(function () {
    return this.state.checkouts[0].merged.length > 0 ? Promise.reject(new Error("crash")) : save.call(this);
  });
  await expect(history.merge("a")).rejects.toThrow("crash");
  crash.mockRestore();
  rmSync(join(project, "place/deep/inner"));
  write(project, { a: lines({ 1: "agent", 9: "user" }) });

  const resumed = new History(options);
  await resumed.snapshot();
  expect([read(project, "a"), read(project, "place")]).toEqual([lines({ 9: "user" }), "file"]);
  expect(await resumed.merge("a")).toMatchObject({ merged: ["a", "place", "place/deep/inner"] });
  expect(read(project, "a")).toBe(lines({ 1: "agent", 9: "user" }));
});
