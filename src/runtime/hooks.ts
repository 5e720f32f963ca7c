import { z } from "zod";
import { clip, oneLine } from "../core/clip.ts";
import type { PermissionMode } from "../core/config.ts";
import type { Json, JsonObject } from "../core/messages.ts";
import type { Hook, HookEvent } from "../definitions/definitions.ts";
import type { Confinement } from "../permissions/access.ts";
import { nameKey } from "../permissions/rule.ts";
import type { CommandResult } from "../workspace/command.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** `tool_name` and `tool_input` are Teamloom's own. Hooks are given Claude Code's spelling of them. */
type ToolFields = { tool_name: string; tool_input: JsonObject; tool_use_id: string };
type TaskFields = { task_id: string; task_subject: string; task_description?: string };

/** An event, in the fields that a hook reads from its input. */
export type HookCall = { session_id: string; permission_mode: PermissionMode; agent_type?: string } & (
  | ({ hook_event_name: "PreToolUse" } & ToolFields)
  | ({ hook_event_name: "PostToolUse"; tool_response: Json } & ToolFields)
  | ({ hook_event_name: "TaskCreated" | "TaskCompleted"; teammate_name?: string; team_name?: string } & TaskFields)
  | { hook_event_name: "TeammateIdle"; teammate_name: string; team_name: string }
  | { hook_event_name: "Stop"; stop_hook_active: boolean; last_assistant_message?: string }
);

/** What the hooks of one event said together. `stop` outranks `block`, which outranks `permission`. */
export interface HookVerdict {
  /** Why the step is refused, for the model. After a tool call, it is feedback. */
  block?: string;
  /** Why the session must halt. */
  stop?: string;
  permission?: "allow" | "ask";
  /** More for the model to know. */
  context?: string;
  /** Hooks that failed, for the user. They block nothing. */
  problems: string[];
}

export interface HookOptions {
  workspace: Workspace;
  confinement: Confinement;
  signal: AbortSignal;
}

const OUTPUT_LIMIT = 1_000_000;
const REASON_LIMIT = 10_000;
/** Where people keep the scripts of their own hooks, which the sandbox would otherwise hide. */
const USER_SCRIPTS = "~/.claude/hooks";

/** Claude Code's names for our tools, the current one first, and its names for their fields where those differ. */
const CLAUDE_TOOLS = new Map<string, { names: string[]; fields?: Record<string, string> }>([
  ["read", { names: ["Read"] }],
  ["write", { names: ["Write"] }],
  ["edit", { names: ["Edit"] }],
  ["bash", { names: ["Bash"] }],
  ["glob", { names: ["Glob"] }],
  ["grep", { names: ["Grep"] }],
  ["web_fetch", { names: ["WebFetch"] }],
  ["web_search", { names: ["WebSearch"] }],
  ["skill", { names: ["Skill"], fields: { name: "skill" } }],
  ["delegate", { names: ["Agent", "Task"], fields: { agent: "subagent_type" } }],
  ["create_task", { names: ["TaskCreate"], fields: { title: "subject" } }],
  ["update_task", { names: ["TaskUpdate"], fields: { task_id: "taskId" } }],
  ["list_tasks", { names: ["TaskList"] }],
  ["send_message", { names: ["SendMessage"] }],
]);

/** A reason in an odd form must not undo the refusal that it explains. */
const note = z.string().optional().catch(undefined);
const answerSchema = z.object({
  continue: z.boolean().nullish(),
  stopReason: note,
  decision: z.enum(["block", "approve", "allow"]).nullish(),
  reason: note,
  hookSpecificOutput: z
    .object({
      permissionDecision: z.enum(["allow", "deny", "ask", "defer"]).nullish(),
      permissionDecisionReason: note,
      additionalContext: note,
      updatedInput: z.unknown().optional(),
    })
    .nullish(),
});

export function hasHooks(hooks: readonly Hook[], event: HookEvent, toolName?: string): boolean {
  return hooks.some((hook) => applies(hook, event, toolName));
}

/** Runs an event's hooks side by side. Rejects only with the signal's reason. */
export async function runHooks(hooks: readonly Hook[], call: HookCall, options: HookOptions): Promise<HookVerdict> {
  const toolName = "tool_name" in call ? call.tool_name : undefined;
  const due = hooks.filter((hook) => applies(hook, call.hook_event_name, toolName));
  const distinct = due.filter((hook, at) => due.findIndex(({ command }) => command === hook.command) === at);
  if (distinct.length === 0) return { problems: [] };

  const stdin = `${JSON.stringify(await inputOf(call, options.workspace))}\n`;
  const verdicts = await Promise.all(distinct.map((hook) => runHook(hook, stdin, options)));
  const verdict: HookVerdict = { problems: verdicts.flatMap(({ problems }) => problems) };
  for (const field of ["block", "stop", "context"] as const) {
    const texts = verdicts.flatMap((one) => one[field] || []);
    if (texts.length > 0) verdict[field] = clip(texts.join("\n"), REASON_LIMIT);
  }
  if (call.hook_event_name !== "PreToolUse" || verdict.block || verdict.stop) return verdict;
  const permissions = verdicts.map(({ permission }) => permission);
  if (permissions.includes("ask")) verdict.permission = "ask";
  // A hook that failed might have objected, so the rules decide as usual.
  else if (permissions.includes("allow") && verdict.problems.length === 0) verdict.permission = "allow";
  return verdict;
}

/** A matcher is a list of whole names, or else a regular expression that may match any part of one. */
function applies({ event, matcher }: Hook, now: HookEvent, toolName?: string): boolean {
  if (event !== now) return false;
  if (toolName === undefined || !matcher || matcher === "*") return true;
  const names = [toolName, ...(CLAUDE_TOOLS.get(toolName)?.names ?? [])];
  if (/[^\w\s|,-]/.test(matcher)) return names.some((name) => new RegExp(matcher).test(name));
  return matcher.split(/[|,]/).some((listed) => names.some((name) => nameKey(name) === nameKey(listed)));
}

async function inputOf(call: HookCall, workspace: Workspace): Promise<JsonObject> {
  // Transcripts are in the journal, so a hook that opens this one finds it empty.
  const common = { ...call, cwd: workspace.root, transcript_path: "/dev/null" };
  const claude = "tool_name" in call && CLAUDE_TOOLS.get(call.tool_name);
  if (!claude) return common;
  const input = { ...call.tool_input };
  for (const [ours, theirs] of Object.entries(claude.fields ?? {})) input[theirs] = input[ours];
  for (const field of ["file_path", "path"]) {
    const named = input[field];
    if (typeof named === "string") input[field] = (await workspace.locate(named).catch(() => ({ path: named }))).path;
  }
  return { ...common, tool_name: claude.names[0], tool_input: input };
}

async function runHook(
  hook: Hook,
  stdin: string,
  { workspace, confinement, signal }: HookOptions,
): Promise<HookVerdict> {
  const name = `The ${hook.event} hook \`${oneLine(hook.command, 100)}\``;
  try {
    const scripts = (await workspace.exists(USER_SCRIPTS)) ? [(await workspace.locate(USER_SCRIPTS)).path] : [];
    const result = await workspace.run(hook.command, {
      confinement: { ...confinement, readable: [...confinement.readable, ...scripts] },
      unsandboxed: hook.unsandboxed,
      signal,
      timeoutMs: hook.timeoutSeconds * 1000,
      stdin,
      env: { CLAUDE_PROJECT_DIR: workspace.root },
      outputLimit: OUTPUT_LIMIT,
      separateStderr: true,
    });
    if (result.timedOut) return { problems: [`${name} was stopped after ${hook.timeoutSeconds} seconds.`] };
    return verdictOf(name, result, workspace.sandboxed && !hook.unsandboxed);
  } catch (error) {
    signal.throwIfAborted();
    return { problems: [`${name} could not run: ${(error as Error).message}`] };
  }
}

function verdictOf(name: string, { exitCode, output, stderr = "" }: CommandResult, sandboxed: boolean): HookVerdict {
  const answer = answerIn(output);
  const { permissionDecision, permissionDecisionReason, additionalContext, updatedInput } =
    answer?.hookSpecificOutput ?? {};
  const verdict: HookVerdict = { context: additionalContext, problems: [] };

  if (exitCode === 2 || answer?.decision === "block" || permissionDecision === "deny") {
    verdict.block = permissionDecisionReason || answer?.reason || stderr.trim() || `${name} refused this.`;
  }
  if (answer?.continue === false) verdict.stop = answer.stopReason || `${name} asked to stop.`;
  if (permissionDecision === "allow" || permissionDecision === "ask") verdict.permission = permissionDecision;
  else if (answer?.decision === "approve") verdict.permission = "allow";

  if (exitCode !== 0 && exitCode !== 2) {
    verdict.problems.push(
      `${name} exited with ${exitCode}${sandboxed ? " in the sandbox" : ""}. ${clip(stderr, 1000)}`.trim(),
    );
  }
  if (!answer) verdict.problems.push(`${name} printed JSON that is no valid answer: ${oneLine(output, 200)}`);
  if (updatedInput) verdict.problems.push(`${name} gave updatedInput, which Teamloom does not apply.`);
  return verdict;
}

/** Output that is not meant as JSON is an empty answer. JSON that cannot be read is none. */
function answerIn(output: string): z.infer<typeof answerSchema> | undefined {
  if (!output.trimStart().startsWith("{")) return {};
  try {
    return answerSchema.parse(JSON.parse(output));
  } catch {
    return undefined;
  }
}
