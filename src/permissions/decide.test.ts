import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Access } from "./access.ts";
import { offersTool } from "./decide.ts";
import {
  bash,
  callerOf,
  fetchOf,
  grep,
  mcp,
  NO_SANDBOX,
  policyOf,
  read,
  ruling,
  type Setting,
  verdict,
  write,
} from "./permissions.fixture.ts";

const WORKTREE = { caller: { root: "/home/u/.teamloom/trees/a", project: "/home/u/app" } };
const BYPASS = { mode: "bypassPermissions" } as const;
const custom = (tool: string): Access => ({ kind: "custom", tool, readOnly: false });

test.each<[string, Access, Setting, string]>([
  ["an edit in the workspace", write("a"), {}, "allow"],
  ["an edit in ask mode", write("a"), { mode: "ask" }, "ask"],
  ["a sibling folder", read("/home/u/app2/a"), {}, "ask"],
  ["a link that leads out", read("a", "/etc/hosts"), {}, "ask"],
  ["a link to a denied file", read("a", ".env"), { deny: ["Read(./.env)"] }, "deny"],
  ["a denied name in another case", grep("a/.ENV"), { deny: ["Read(.env)"] }, "deny"],
  ["a denied folder at any depth", write("a/src/b"), { deny: ["Edit(src/**)"] }, "deny"],
  ["an allowed folder at another depth", write("a/src/b"), { mode: "ask", allow: ["Edit(src/**)"] }, "ask"],
  ["braces in a deny rule", read("a.pem"), { deny: ["Read(*.{key,pem})"] }, "deny"],
  ["an absolute path with one slash", read("/home/u/.ssh/id"), { deny: ["Read(/home/u/.ssh)"] }, "deny"],
  ["a nested .git despite Edit", write("a/.GIT/config"), { allow: ["Edit", "Edit(**)"] }, "ask"],
  ["a protected folder that a rule names", write(".claude/a"), { allow: ["Edit(.claude/**)"] }, "allow"],
  ["a protected file from the sandbox", bash("echo > .mcp.json"), {}, "deny"],
  ["the state folder", read("/home/u/.teamloom/db"), { allow: ["Read"] }, "deny"],
  ["a worktree in the state folder", write("/home/u/.teamloom/trees/a/b"), WORKTREE, "allow"],
  ["the project from a worktree", write("b"), WORKTREE, "ask"],
  [
    "a project's rule in a worktree",
    read("/home/u/.teamloom/trees/a/k"),
    { ...WORKTREE, deny: ["Read(~/app/k)"] },
    "deny",
  ],
  ["ask before allow", read("a"), { ask: ["Read"], allow: ["Read(a)"] }, "ask"],
  ["an ask rule when bypassing", write("/etc/a"), { ...BYPASS, ask: ["Edit"] }, "allow"],
  ["a read-only caller when bypassing", write("a"), { ...BYPASS, caller: { readOnly: "Claim a task." } }, "deny"],
  ["a role's wider mode", write("/etc/a"), { role: { permissionMode: "bypassPermissions" } }, "ask"],
  ["a session's narrower mode", write("a"), { ...BYPASS, caller: { mode: "plan" } }, "deny"],
  ["a sandboxed command in plan mode", bash("make"), { mode: "plan" }, "allow"],
  ["an unsandboxed one", bash("make"), { mode: "plan", allow: ["Bash"], ...NO_SANDBOX }, "deny"],
  ["a changing MCP tool in plan mode", mcp("mcp__a__b"), { mode: "plan", allow: ["mcp__a"] }, "deny"],
  ["an allowed server", mcp("mcp__a__b", true), { mode: "plan", allow: ["mcp__a"] }, "allow"],
  ["another server", mcp("mcp__ab__b"), { allow: ["mcp__a", "mcp__*"] }, "ask"],
  ["a host tool", custom("tide_lookup"), {}, "allow"],
  ["a denied host tool", custom("tide_lookup"), { deny: ["TideLookup"] }, "deny"],
  ["a denied agent", { kind: "agent", name: "B" }, { deny: ["Task(a, b)"] }, "deny"],
  ["an allowed domain", fetchOf("https://A.test./x"), { allow: ["WebFetch(domain:a.test)"] }, "allow"],
  ["a look-alike", fetchOf("https://a.test@b.test/"), { allow: ["WebFetch(domain:a.test)"] }, "ask"],
  ["a denied domain's subdomain", fetchOf("https://x.a.test/"), { deny: ["WebFetch(domain:*a.test)"] }, "deny"],
  ["a listed command", bash("cargo test -q"), { role: { tools: ["Bash(cargo test*)"] } }, "allow"],
  ["an unlisted command", bash("cargo test; ls"), { role: { tools: ["Bash(cargo test*)"] } }, "deny"],
  ["an unlisted redirect", bash("cargo test > a"), { role: { tools: ["Bash(cargo test*)"] } }, "deny"],
  ["grep with only Read listed", grep("a"), { role: { tools: ["Read"] } }, "deny"],
  ["write with Edit disallowed", write("a"), { role: { disallowedTools: ["Edit"] } }, "allow"],
  ["a role's ask alone", write("a"), { role: { permissions: { ask: ["Edit"] } } }, "deny"],
  ["a role's ask beside rules", write("a"), { role: { permissions: { ask: ["Edit"], deny: ["Bash"] } } }, "allow"],
  [
    "the run's ask under auto_approve",
    write("/etc/a"),
    { role: { confirmationInheritance: "auto_approve", permissions: { allow: ["Edit"] } } },
    "ask",
  ],
])("rules on %s", (_, access, setting, expected) => expect(verdict(access, setting)).toBe(expected));

test("offers a tool unless every use of it would be denied", () => {
  const offered = (setting: Setting) =>
    ["read", "grep", "write", "bash", "mcp__a__b", "post"].filter((name) =>
      offersTool(name, policyOf(setting), callerOf(setting).role),
    );
  expect(offered({ deny: ["Read(.env)", "Bash", "mcp__*"], mode: "plan" })).toEqual(["read", "grep", "post"]);
  expect(offered({ role: { tools: ["Read", "Bash(ls)", "mcp__a"] } })).toEqual(["read", "bash", "mcp__a__b", "post"]);
  expect(offered({ role: { tools: [] } })).toEqual(["post"]);
});

describe("a lasting yes", () => {
  const rulesFor = (access: Access, setting?: Setting) => {
    const asked = ruling(access, setting);
    return asked.verdict === "ask" ? asked.rules : undefined;
  };

  test("is offered as the narrowest rule", () => {
    expect(rulesFor(bash("rm *"), NO_SANDBOX)).toEqual(["Bash(rm \\*)"]);
    expect(rulesFor(bash("npm i", { network: true }))).toEqual(["Network"]);
    expect(rulesFor(bash("npm i", { unsandboxed: true }))).toEqual(["Unsandboxed(npm i)"]);
    expect(rulesFor(grep("/data"))).toEqual(["Read(//data/**)"]);
    expect(ruling(fetchOf("https://a.test/x"))).toMatchObject({
      rules: ["WebFetch(domain:a.test)"],
      wider: ["WebFetch", "WebSearch"],
    });
  });

  test("is not offered where no allow rule would do just that", () => {
    expect(rulesFor(bash("ls"), { ask: ["Bash(ls)"] })).toEqual([]);
    expect(
      rulesFor(read("a"), { role: { confirmationInheritance: "inherit_parent", permissions: { ask: ["Read"] } } }),
    ).toEqual([]);
    expect(rulesFor(custom("network"), { mode: "ask" })).toEqual([]);
  });

  const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), minLength: 1 });
  const name = text(..."ab*?[]{},()!\\ é😀\n", ".git").map((part) => `${part}z`);
  const path = fc
    .tuple(fc.constantFrom("/data/", ".claude/", "a/.git/", "", "/home/u/.teamloom/trees/a/.a3s/"), name)
    .map((parts) => parts.join(""));
  const command = text(..."*:;|&()\\'\"`\n >", "rm ", "$(", "$a", "sh -c ", " .git/a", "ls", " *", ":*").map(
    (rest) => `x${rest}`,
  );
  const pairs = fc.oneof(
    fc
      .tuple(fc.constantFrom(read, write, grep), path, path)
      .map(([of, a, b]) => [of(a), of(`${a}x`), of(b === a ? "c" : b)]),
    fc.tuple(command, fc.record({ network: fc.boolean(), unsandboxed: fc.boolean() })).map(([line, flags]) => {
      const other = (text: string) => bash(text, { unsandboxed: flags.unsandboxed });
      return [bash(line, flags), other(`${line} y`), other(`y${line}`), other(`${line.replaceAll("*", "y")}y`)];
    }),
  );
  const settings = fc.record({
    mode: fc.constantFrom("default", "ask", "bypassPermissions"),
    deny: fc.subarray(["Bash(git push*)", "Edit(dist/**)"]),
    caller: fc.constantFrom({}, NO_SANDBOX.caller, WORKTREE.caller),
  });

  test("allows the call that asked, and none of its neighbours", () => {
    let asked = 0;
    fc.assert(
      fc.property(pairs, settings, ([access, ...neighbours], setting) => {
        const allow = access && rulesFor(access, setting);
        if (!allow) return;
        asked++;
        expect(verdict(access, { ...setting, allow })).toBe("allow");
        for (const other of neighbours) expect(verdict(other, { ...setting, allow })).toBe(verdict(other, setting));
      }),
      { seed: 1, numRuns: 3000 },
    );
    expect(asked).toBeGreaterThan(1000);
  });
});
