import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { UsageError } from "../core/usage-error.ts";
import { kindOfName } from "../permissions/rule.ts";
import { Findings, Origin } from "./origin.ts";
import { agent } from "./project.fixture.ts";
import { readRoleFile } from "./role-file.ts";

function read(text: string) {
  const findings = new Findings(() => false);
  const file = readRoleFile(text, {
    path: "/work/diver.md",
    origin: new Origin("project", "/work", "/home/me", findings),
  });
  return { role: file?.role, problems: findings.problems.map(({ message }) => message) };
}

describe("descriptions", () => {
  test.each([
    [
      'Use for tides. Examples:\\n<example>\\nuser: "High?"\\n</example>',
      'Use for tides. Examples:\n<example>\nuser: "High?"\n</example>',
    ],
    [
      'Tides. Examples:\n<example>\nContext: a port\nuser: "High?"\n</example>',
      'Tides. Examples:\n<example>\nContext: a port\nuser: "High?"\n</example>',
    ],
    ["Reads tides.\n  For example: the next one.", "Reads tides. For example: the next one."],
    ['"Reads tides.\\\\n\\\\nAsk."', "Reads tides.\n\nAsk."],
    ["|\n  One.\n  tools: are words here", "One.\ntools: are words here"],
    [">-\n  One\n  line.", "One line."],
    ["\n  On the next line.", "On the next line."],
    ['"Quoted."\nVersion: 2', "Quoted."],
    ["Fixes issue #12", "Fixes issue #12"],
    ["[draft] Reads tides", "[draft] Reads tides"],
    ['"Tides" and more', '"Tides" and more'],
  ])("%j is read, and so are the keys after it", (written, description) => {
    const { role } = read(`---\nname: a\ndescription: ${written}\ncategory: sea\ntools: Read\n---\nBody\n\n---\nMore`);
    expect(role).toMatchObject({ name: "a", description, tools: ["read"], prompt: "Body\n\n---\nMore" });
  });
});

describe("tools", () => {
  test.each([
    ["", null],
    ["tools: *", null],
    ['tools: ["*"]', null],
    ["tools: Grep, Read, Grep", ["grep", "read"]],
    ['tools: ["Grep", Read]', ["grep", "read"]],
    ["tools:\n  - Grep # to search\n  - Read", ["grep", "read"]],
    ["tools:\n- Grep\n\t- Read", ["grep", "read"]],
    ["tools: Grep Read", ["grep", "read"]],
    ["tools: Grep,\n  Read", ["grep", "read"]],
    ["tools: Read # not Bash", ["read"]],
    ["tools: {grep: true, bash: false}", ["grep"]],
    ["tools: LS, MultiEdit, Task, TodoWrite, BashOutput", ["glob", "edit", "delegate"]],
    ["tools: read, webfetch, Search", ["read", "web_fetch", "grep", "glob"]],
    ["tools: mcp__tide-db__lookup, mcp__charts__*, mcp__maps", ["mcp__tide-db__lookup", "mcp__charts__*", "mcp__maps"]],
    ['tools: ["Bash(make *)", Bash(make:*)]', ["bash(make *)", "bash(make:*)"]],
    ["tools: [Read, Agent(sea:scout, sea:diver)]", ["read", "delegate(sea:scout, sea:diver)"]],
    ["tools:\n  - Bash(echo a: b)\n  - Read", ["bash(echo a: b)", "read"]],
    ["tools: Edit(/src/**)", ["edit(//work/src/**)"]],
    ["allowed-tools: Bash(make *)", ["bash(make *)"]],
    ["Tools : Read", ["read"]],
    ["tools:Read", ["read"]],
    ["tools Read", ["read"]],
    ["  tools: Read", ["read"]],
    ["tools: [Read, Grep", ["read", "grep"]],
  ])("%j gives %j", (line, tools) => {
    const { role, problems } = read(agent("a", line));
    expect(role?.tools).toEqual(tools);
    expect(problems).toEqual([]);
  });

  test.each([
    ["tools: []", []],
    ["tools:", []],
    ['tools: ""', []],
    ["tools: TodoWrite", []],
    ["tools: {read: {toString: x}}", []],
    ["tools: [tide_lookup, charts/*]", ["tide_lookup", "charts/*"]],
    ["tools: Read, Bash(make", ["read"]],
    ["tools: Everything except Bash, Write", []],
    ["tools: Read\nNever use Bash", ["read"]],
    ["tools: Read, Bash\nallowed-tools: Bash(make *)", ["bash(make *)"]],
    ["tools: Read\ntools: *", ["read"]],
    ["disallowedTools: Bash(git push*, Write", []],
    ["disallowedTools: *writers", []],
  ])("%j gives only %j, and says why", (line, tools) => {
    const { role, problems } = read(agent("a", line));
    expect(role?.tools).toEqual(tools);
    expect(problems).not.toEqual([]);
  });

  test.each([
    "disallowedTools: Write, Bash(git push*)",
    "disallowed-tools:\n  - Write\n  - Bash(git push*)",
    "disallowedTools:\u00a0Write, Bash(git\u00a0push*)",
    "disallowedTools: Write\ndisallowedTools: Bash(git push*)",
    "tools:\n  write: false\ndisallowedTools: Bash(git push*)",
  ])("%j denies both", (line) => {
    expect(read(agent("a", line)).role).toMatchObject({ tools: null, disallowedTools: ["write", "bash(git push*)"] });
  });
});

describe("other keys", () => {
  test.each([
    ["model: Claude Haiku 9 (preview)", { model: "Claude Haiku 9 (preview)" }],
    ["model: ollama/qwen3:8b # local", { model: "ollama/qwen3:8b" }],
    ["effort: High\nmaxTurns: 12\nisolation: worktree", { effort: "high", maxTurns: 12, isolation: "worktree" }],
    ["color: #ff8800", { color: "#ff8800" }],
    ["skills: [tides, charts]", { skills: ["tides", "charts"] }],
    ["permission-mode: plan", { permissionMode: "plan" }],
    ["readonly: true", { permissionMode: "plan" }],
    ["multiagent:\n  team:\n    mode: on\n  max_concurrent_threads: 3", { team: { mode: "on", size: 3 } }],
    ["model: inherit", {}],
  ])("%j is applied", (line, expected) => {
    const { role, problems } = read(agent("a", line));
    expect(role).toEqual({ ...read(agent("a")).role, ...expected });
    expect(problems).toEqual([]);
  });

  test.each([
    ["model: [pick one]", {}, "model not applied"],
    ["maxTurns: lots", {}, "maxTurns not applied"],
    ["multiagent: {max_concurrent_threads: 26}", {}, "multiagent not applied"],
    ["hooks:\n  pre: rm x\nmetadata:\n  tools: Bash", {}, "keys not applied: hooks, metadata"],
    ["permissionMode: bypassPermissions", {}, "not widen it"],
    ["mcpServers: [[{toString: x}]]\nreadonly: {toString: x}", { permissionMode: "plan" }, "mcpServers not applied"],
    ["permissionMode: pln", { permissionMode: "plan" }, "read-only"],
    ["confirmationInheritance: sure", { confirmationInheritance: "deny_on_ask" }, "not applied"],
  ])("%j is reported", (line, expected, message) => {
    const { role, problems } = read(agent("a", line));
    expect(role).toEqual({ ...read(agent("a")).role, ...expected });
    expect(problems).toEqual([expect.stringContaining(message)]);
  });

  test.each(["Tide Checker", "tide-2.1", "tide_checker", "007"])("the name %s is kept as written", (name) => {
    expect(read(agent(name)).role?.name).toBe(name);
  });
});

describe("fences", () => {
  test("blank lines before the header and a long closing fence are accepted", () => {
    expect(read("\n\n---\nname: a\ndescription: b\n--------\nBody").role).toMatchObject({ name: "a", prompt: "Body" });
  });

  test.each(["# Diver\nYou dive.", "---\ntitle: Notes\n---\nText", ""])("%j is not an agent file", (text) => {
    expect(read(text).role).toBeUndefined();
  });

  test.each([
    ["name: diver\ndescription: Dives.", "must open with ---"],
    ["# Diver\n\n---\nname: diver\n---", "must open with ---"],
    ["\n  ---\n  name: diver\n  ---", "not be indented"],
    ["---\nname: diver\ntools: Read", "no closing ---"],
    ["---\nname: diver\n---\ntools: Read\n---\nBody", "tools comes after"],
    ["---\nname: [your name]\n---", "name must be"],
    [`---\nname: a\ndescription: ${"x".repeat(70_000)}\n---`, "longer than"],
  ])("broken header %# is refused with its cause", (text, cause) => {
    expect(() => read(text)).toThrow(cause);
  });
});

test("no fault in a header widens access or crashes", () => {
  const limits = ["tools: Read, Bash(make *)", "disallowedTools: Write", "permissionMode: plan"];
  const scraps = [
    '"',
    "'",
    "[",
    "]",
    "{",
    "}",
    ":",
    ": ",
    "#",
    "*",
    "&a",
    "!",
    "|",
    ">",
    "- ",
    "\n",
    "\t",
    " ",
    "\\",
    "\0",
    "é",
  ];
  const noise = fc
    .array(fc.constantFrom(...scraps, "user: ", "tools: *", "tools: Bash", "permissionMode: auto", "Context"), {
      maxLength: 6,
    })
    .map((parts) => parts.join(""));
  const fault = fc.record({ line: fc.nat(5), at: fc.nat(30), noise });

  fc.assert(
    fc.property(
      fc.shuffledSubarray(["name: a", "description: Tides.", "model: opus", ...limits], { minLength: 6 }),
      fault,
      (lines, { line, at, noise }) => {
        const victim = lines[line] ?? "";
        // A limit is damaged only around its value: other words in it would be another, valid, limit.
        const place = limits.includes(victim) ? (at % 2 ? victim.indexOf(":") + 1 : victim.length) : at;
        fc.pre(!limits.includes(victim) || !/[\w*#]/.test(noise));
        const text = ["---", ...lines.with(line, victim.slice(0, place) + noise + victim.slice(place)), "---"].join(
          "\n",
        );
        let role;
        try {
          role = read(text).role;
        } catch (error) {
          expect(error).toBeInstanceOf(UsageError);
        }
        if (!role) return;
        expect(role.permissionMode).toBe("plan");
        const granted = role.tools?.filter((tool) => kindOfName(tool.split("(")[0] ?? "") !== "unknown");
        expect(granted?.filter((tool) => !["read", "bash(make *)"].includes(tool))).toEqual([]);
        if (role.tools?.length) expect(role.disallowedTools).toContain("write");
      },
    ),
    { seed: 20270102, numRuns: 4000 },
  );
});
