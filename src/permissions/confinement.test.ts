import picomatch from "picomatch";
import { expect, test } from "vitest";
import { confinementOf } from "./confinement.ts";
import { callerOf, policyOf, read, type Setting, verdict } from "./permissions.fixture.ts";

const confine = (setting?: Setting) => confinementOf(policyOf(setting), callerOf(setting));
const hides = (setting: Setting, path: string) => picomatch(confine(setting).hidden, { dot: true })(path);

test("grants only folders that a rule gives whole", () => {
  const allow = ["Read(//data/**)", "Edit(~/out/**)", "Read(//logs/*.txt)", "Edit(//etc)", "Edit(src/**)"];
  expect(confine({ allow, directories: ["/lib2"] })).toMatchObject({
    readOnly: false,
    readable: ["/data"],
    writable: ["/lib2", "/home/u/out"],
  });
});

test("keeps a protected folder read-only until a rule gives all of it", () => {
  const guardsGit = (...allow: string[]) => confine({ allow }).protectedPaths.includes("/home/u/app/.git");
  expect([guardsGit("Edit"), guardsGit("Edit(.git/config)"), guardsGit("Edit(.git/**)")]).toEqual([true, true, false]);
});

test("is read-only for plan mode, read-only roles and read-only callers", () => {
  const settings: Setting[] = [
    { mode: "plan" },
    { role: { permissionMode: "plan" } },
    { mode: "bypassPermissions", caller: { readOnly: "No." } },
  ];
  expect(settings.map((setting) => confine(setting).readOnly)).toEqual([true, true, true]);
});

test.each([
  ".env",
  "./.env",
  "secrets/",
  "secrets/**",
  "**/*.pem",
  "*.{pem,key}",
  "a/[!x].pem",
  "./a (1)/*",
  "/secrets",
])("hides just what Read(%s) denies", (pattern) => {
  const root = "/home/u/my (app) [1]";
  const setting = { deny: [`Read(${pattern})`], caller: { root } };
  const paths = [".env", "a/.env", "secrets/k", "a/secrets/k", "a/b.pem", "a/x.pem", "a (1)/b", "c"].map(
    (name) => `${root}/${name}`,
  );
  const denied = paths.filter((path) => verdict(read(path), setting) === "deny");
  expect(denied).not.toEqual([]);
  expect(paths.filter((path) => hides(setting, path))).toEqual(denied);
});

test("hides the state folder but for the caller's worktree and readable folders", () => {
  const state = "/home/u/.teamloom";
  const setting = { caller: { root: `${state}/trees/a.1`, readable: [`${state}/out`] } };
  const names = ["db", "trees", "trees/a.1", "trees/a.1/x", "trees/a.10/x", "out/x", "outer"];
  expect(names.filter((name) => hides(setting, `${state}/${name}`))).toEqual(["db", "trees/a.10/x", "outer"]);
});
