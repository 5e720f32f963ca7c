import fc from "fast-check";
import { expect, test } from "vitest";
import { confinementOf } from "./confinement.ts";
import { bash, callerOf, policyOf, read, verdict } from "./permissions.fixture.ts";
import { kindOfName, narrowerMode, parseMode, parseRule, splitRules, toolsNamed } from "./rule.ts";

test.each([
  ["Grep:*", ["grep"], undefined],
  ["Bash(*)", ["bash"], undefined],
  [" bash (echo $(date)) ", ["bash"], "echo $(date)"],
  ["Bash(a\nb)", ["bash"], "a\nb"],
  ["Agent(sea:scout, sea:diver)", ["delegate"], "sea:scout, sea:diver"],
  ["mcp__tide-db__*", [], undefined],
])("reads %j", (text, tools, specifier) => {
  const rule = parseRule(text);
  expect("problem" in rule ? rule : [rule.tools, rule.specifier]).toEqual([tools, specifier]);
});

test.each(["", "Bash(ls", "Bash()", "Bash ls", "Read(!a)", "Read([z-a])", "Read({a,b)", "WebFetch(example.org)"])(
  "says what is wrong with %j",
  (text) => expect(parseRule(text)).toEqual({ problem: expect.stringContaining("is not a valid rule: ") }),
);

test("cuts lists only outside parentheses", () => {
  expect(splitRules("Read,Grep  Bash(cut -f1,2 $(a b):*), Bash (ls)\nAgent(a, b),")).toEqual([
    "Read",
    "Grep",
    "Bash(cut -f1,2 $(a b):*)",
    "Bash(ls)",
    "Agent(a, b)",
  ]);
});

test("knows the spellings of tools and modes", () => {
  const names = ["WebFetch", "MultiEdit", "Task", "LS", "Search", "constructor"];
  expect(names.map(toolsNamed)).toEqual([["web_fetch"], ["edit"], ["delegate"], ["glob"], ["grep", "glob"], []]);
  expect(["Network", "TodoWrite", "BashOutput", "mcp__a", "tide"].map(kindOfName)).toEqual([
    "ours",
    "inert",
    "inert",
    "mcp",
    "unknown",
  ]);
  expect(["acceptEdits", "bypass-permissions", "dontAsk", "yes"].map(parseMode)).toEqual([
    "default",
    "bypassPermissions",
    "ask",
    undefined,
  ]);
  expect([narrowerMode("ask", "default"), narrowerMode("default", "plan")]).toEqual(["ask", "plan"]);
});

test("a malformed deny rule denies all that it might mean, and a malformed allow rule nothing", () => {
  expect(verdict(bash("ls"), { deny: ["Bash(rm *"] })).toBe("deny");
  expect(verdict(read("a"), { deny: ["Bash(rm *"] })).toBe("allow");
  expect(verdict(read("a"), { deny: ["Bash, Read"] })).toBe("deny");
  expect(verdict(read("a"), { deny: ["rm -rf"] })).toBe("deny");
  expect(verdict(read("/etc/hosts"), { allow: ["Read(//etc/**"] })).toBe("ask");
});

test("many wildcards do not hang a match", () => {
  const stars = `${"*a".repeat(40)}b`;
  const deny = [`Bash(${stars})`, `Read(${stars})`, `Read(${"**/a/".repeat(40)}b)`];
  for (const access of [bash("a".repeat(5000)), read("a".repeat(250)), read(`${"a/".repeat(900)}c`)]) {
    expect(verdict(access, { deny })).toBe("allow");
  }
});

test("no text breaks the parser, and a deny rule never grants", () => {
  const unit = fc.constantFrom(
    ..."()[]{}*?\\/.,:!~^- \n\0é😀",
    "Read(",
    "Edit(",
    "Bash(",
    "WebFetch(domain:",
    "mcp__",
    "**",
    "a",
  );
  const text = fc.string({ unit });
  const rules = fc.oneof(
    text,
    fc.tuple(fc.constantFrom("Read", "Bash", "Edit"), text).map(([a, b]) => `${a}(${b})`),
  );
  fc.assert(
    fc.property(rules, (rule) => {
      expect(splitRules(rule).join("").replace(/[\s,]/g, "")).toBe(rule.replace(/[\s,]/g, ""));
      expect(verdict(read("/etc/a"), { deny: [rule] })).not.toBe("allow");
      expect(verdict(bash("a"), { deny: [rule], caller: { sandboxed: false } })).not.toBe("allow");
      expect(confinementOf(policyOf({ deny: [rule] }), callerOf()).writable).toEqual([]);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
