import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { put } from "../workspace/workspace.fixture.ts";
import { glob } from "./glob.ts";
import { grep } from "./grep.ts";
import { setUpTools } from "./workspace-tools.fixture.ts";

const FILES = {
  ".gitignore": "dist\n*.gen.ts\n",
  ".github/ci.yml": "hit",
  "a.ts": "no\r\nhit --help\r\n",
  "b.gen.ts": "hit",
  "app/(shop)/[id]/page.ts": "hit",
  "dist/out.js": "hit",
  "node_modules/p/i.js": "hit",
  "image.bin": "\0hit",
};

test.for([true, false])("searches what is not ignored (in a repository: %s)", async (repository) => {
  const { root, call } = setUpTools();
  put(root, FILES);
  if (repository) execFileSync("git", ["init", "-q"], { cwd: root });
  const page = "app/(shop)/[id]/page.ts";
  const list = async (pattern: string) => (await call(glob, { pattern })).text;
  const find = async (input: Record<string, string>) => (await call(grep, input)).text;
  expect(await find({ pattern: "hit" })).toBe(`.github/ci.yml:1:hit\na.ts:2:hit --help\n${page}:1:hit`);
  expect(await find({ pattern: "(?i)HIT$", glob: "*.{ts,js}" })).toBe(`${page}:1:hit`);
  expect(await find({ pattern: "--help", path: "a.ts" })).toBe("a.ts:2:hit --help");
  expect(await find({ pattern: "hit", path: "node_modules" })).toBe("node_modules/p/i.js:1:hit");
  expect(await list("*.ts")).toBe(`a.ts\n${page}`);
  expect(await list("./*.ts")).toBe("a.ts");
  expect(await list("dist/*.js")).toBe("dist/out.js");
  for (const pattern of [page, "**/(shop)/**", `${root}/app/**`, "app/"]) expect(await list(pattern)).toBe(page);
  expect(await list("absent/*")).toContain("No matches");
  await expect(find({ pattern: "(" })).rejects.toThrow("unclosed group");
});

test("reveals no hidden path, no state and nothing behind a link", async () => {
  const { root, home, call, confinement } = setUpTools((home) => ({ stateHome: join(home, "project/state") }));
  put(root, { ".env": "hit", "keys/a/b": "hit", "state/db": "hit", ok: "hit", "../outside/x": "hit" });
  symlinkSync(join(home, "outside"), join(root, "folder"));
  symlinkSync(join(home, "outside/x"), join(root, "file"));
  confinement.hidden = [`${root}/**/.env`, `${root}/keys`];
  expect((await call(grep, { pattern: "hit" })).text).toBe("ok:1:hit");
  expect((await call(glob, { pattern: "**" })).text).toBe("ok");
  expect((await call(grep, { pattern: "hit", path: ".env" })).text).toContain("No matches");
  for (const pattern of ["folder/*", "../outside/*", "~/outside/*"]) {
    expect((await call(glob, { pattern })).access).toMatchObject([{ realPath: join(home, "outside") }]);
  }
});

test("output is bounded, and says that there is more", async () => {
  const { root, call } = setUpTools();
  put(root, { a: `${"x".repeat(5_000)}\n`.repeat(1_000) });
  const { text } = await call(grep, { pattern: "x" });
  expect(text.length).toBeLessThanOrEqual(10_000);
  expect(text).toMatch(/^a:1:x{300} .*There is more/s);
});
