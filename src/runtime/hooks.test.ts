import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { put, sandbox, setUp, skipSandbox } from "../workspace/workspace.fixture.ts";
import { hasHooks, runHooks } from "./hooks.ts";

const hook = (command, more = {}) => ({
  event: "PreToolUse",
  command,
  timeoutSeconds: 30,
  unsandboxed: false,
  ...more,
});
const says = (answer, more) => hook(`echo '${JSON.stringify(answer)}'`, more);
const decides = (permissionDecision, more = {}) => says({ hookSpecificOutput: { permissionDecision, ...more } });
const session = { session_id: "s1", permission_mode: "default" };
const use = (tool_name, tool_input) => ({
  ...session,
  hook_event_name: "PreToolUse",
  tool_name,
  tool_input,
  tool_use_id: "c1",
});

function run(
  hooks,
  call = use("bash", { command: "ls" }),
  { workspace, confinement } = setUp(),
  signal = new AbortController().signal,
) {
  return runHooks(hooks, call, { workspace, confinement, signal });
}

test.each([
  ["Edit|Write", "edit", true],
  ["Edit, Write", "write", true],
  ["Edit|Write", "read", false],
  ["Write", "mcp__files__Write", false],
  ["BashOutput", "bash", false],
  ["Task", "delegate", true],
  ["Task", "create_task", false],
  ["web_fetch", "web_fetch", true],
  ["^Web.*", "web_search", true],
  ["mcp__memory__.*", "mcp__memory__add", true],
  ["*", "grep", true],
  ["", "grep", true],
])("the matcher %j and the tool %s: %s", (matcher, tool, matches) => {
  expect(hasHooks([hook("true", { matcher })], "PreToolUse", tool)).toBe(matches);
  expect(hasHooks([hook("true", { matcher })], "PostToolUse", tool)).toBe(false);
});

test("a hook reads the call as Claude Code spells it, and runs once though it is listed twice", async () => {
  const place = setUp();
  const record = hook('cat >> "$CLAUDE_PROJECT_DIR/seen"');
  expect(await run([record, record], use("edit", { file_path: "a $(b).ts" }), place)).toEqual({ problems: [] });
  expect(JSON.parse(readFileSync(join(place.root, "seen"), "utf8"))).toEqual({
    ...use("Edit", { file_path: join(place.root, "a $(b).ts") }),
    cwd: place.root,
    transcript_path: "/dev/null",
  });
});

test("the input of an MCP tool is passed on unchanged", async () => {
  const { block } = await run([hook("cat >&2; exit 2")], use("mcp__git__show", { path: "a.ts" }));
  expect(JSON.parse(block)).toMatchObject({ tool_name: "mcp__git__show", tool_input: { path: "a.ts" } });
});

test.each([
  ["exit 2 blocks with stderr", [hook("echo noise; echo No. >&2; exit 2")], { block: "No." }],
  ["a block needs no reason", [hook("exit 2")], { block: "The PreToolUse hook `exit 2` refused this." }],
  ["a decision blocks", [says({ decision: "block", reason: "No." })], { block: "No." }],
  ["deny outranks allow", [decides("allow"), decides("deny", { permissionDecisionReason: "No." })], { block: "No." }],
  ["ask outranks allow", [decides("allow"), decides("ask")], { permission: "ask" }],
  ["allow allows", [decides("allow"), hook("echo fine")], { permission: "allow" }],
  ["defer leaves it to the rules", [decides("defer", { additionalContext: "Mind it." })], { context: "Mind it." }],
  ["continue: false stops", [says({ continue: false, stopReason: "Enough." })], { stop: "Enough." }],
])("%s", async (_, hooks, verdict) => {
  expect(await run(hooks)).toEqual({ ...verdict, problems: [] });
});

test.each([
  [hook("echo Oops >&2; exit 1"), "exited with 1. Oops"],
  [hook("./missing.sh"), "exited with 127"],
  [hook("sleep 30", { timeoutSeconds: 0.1 }), "stopped after 0.1 seconds"],
  [hook("a\0b"), "could not run"],
  [hook(`echo '{"decision": '`), "no valid answer"],
  [decides("allow", { updatedInput: { command: "true" } }), "updatedInput"],
])("a failing hook is a problem that neither blocks nor lets another allow: %#", async (failing, problem) => {
  expect(await run([failing, decides("allow")])).toEqual({ problems: [expect.stringContaining(problem)] });
});

test("team events take no matcher and grant no permission", async () => {
  const call = { ...session, hook_event_name: "TaskCompleted", task_id: "T1", task_subject: "Build" };
  const gate = hook("grep -o Build >&2; exit 2", { event: "TaskCompleted", matcher: "Bash" });
  expect(await run([gate, hook("exit 1")], call)).toEqual({ block: "Build", problems: [] });
  expect(await run([says({ decision: "approve" }, { event: "TaskCompleted" })], call)).toEqual({ problems: [] });
});

test("a stop ends a running hook", async () => {
  await expect(run([hook("sleep 30")], undefined, undefined, AbortSignal.timeout(100))).rejects.toThrow("timeout");
});

test.skipIf(skipSandbox)("hooks are sandboxed unless exempt, and find the user's scripts", async () => {
  const place = setUp(() => ({ sandbox }));
  const outside = join(place.home, "outside");
  put(place.home, { ".claude/hooks/guard": `#!/bin/sh\ntouch ${outside} 2>/dev/null; echo Guarded >&2; exit 2` });
  expect((await run([hook("~/.claude/hooks/guard")], undefined, place)).block).toBe("Guarded");
  expect(existsSync(outside)).toBe(false);
  await run([hook("~/.claude/hooks/guard", { unsandboxed: true })], undefined, place);
  expect(existsSync(outside)).toBe(true);
});
