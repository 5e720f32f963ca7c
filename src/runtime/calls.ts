import { asMeant } from "../core/as-meant.ts";
import { clip, oneLine } from "../core/clip.ts";
import { errorMessage } from "../core/error-message.ts";
import type { Event, FileUse } from "../core/events.ts";
import type { ToolCall } from "../core/messages.ts";
import { Refusal } from "../core/refusal.ts";
import type { OpenCall } from "../core/state.ts";
import type { Verdict } from "../core/verdict.ts";
import { nameKey, toolsNamed } from "../permissions/rule.ts";
import type { Rule } from "../tools/team/team-context.ts";
import type { ToolOutput } from "../tools/tool.ts";
import { authorise } from "./authorise.ts";
import { Halt, hookVerdict } from "./hook-calls.ts";
import { type Actor, Pause } from "./stage.ts";
import { contextFor } from "./tool-context.ts";
import type { AnyTool } from "./toolbox.ts";
import { traced } from "./tracing.ts";
import type { Place } from "./workplace.ts";

const AT_ONCE = 10;
const UNKNOWN_OUTCOME =
  "This call was interrupted and its outcome is unknown: it may have done all, part or none of its work. It was not run again. Check before you repeat it.";

/** Runs the next of a reply's calls, or the next few if they only read. With nothing to run, the session rests. */
export async function runCalls(actor: Actor): Promise<void> {
  const { session } = actor;
  const reads = ({ call }: OpenCall): boolean => toolFor(actor, call)?.effect === "reads";
  // Several children or questions may be awaited at once. Nothing but reading gets ahead of any other wait.
  const mayPass = (waiting: OpenCall, next: OpenCall): boolean =>
    waiting.wait?.for === "approval"
      ? reads(waiting) && reads(next)
      : reads(next) || next.call.name === waiting.call.name;

  const waiting = session.calls.filter(({ wait }) => wait);
  const due = session.calls.filter(({ wait, result }) => !wait && !result);
  const [next] = due;
  if (!next || !waiting.every((open) => mayPass(open, next)))
    return actor.append([{ type: "session.rested", session: session.id }]);

  const firstChange = due.findIndex((open) => !reads(open));
  const together = due.slice(0, Math.min(AT_ONCE, firstChange === -1 ? due.length : Math.max(firstChange, 1)));
  const place = await actor.stage.workplace?.placeOf(session);
  await Promise.all(together.map((open) => runCall(actor, open, place)));
}

function toolFor({ kit }: Actor, { name }: ToolCall): AnyTool | undefined {
  return kit.tools.find((tool) => tool.name === name) ?? kit.tools.find((tool) => nameKey(tool.name) === nameKey(name));
}

/** Reads a call to one of our tools as it was meant, so that rules, hooks and the tool all see the same input. */
function understood(actor: Actor, call: ToolCall): { call: ToolCall; remark: string } {
  const tool = toolFor(actor, call);
  if (!tool || !toolsNamed(tool.name).includes(tool.name)) return { call, remark: "" };
  const { input, ignored } = asMeant(call.input, tool.schema);
  const remark = `\n[Ignored, as ${tool.name} has no such field: ${oneLine(ignored.join(", "), 200)}]`;
  return { call: { ...call, input }, remark: ignored.length ? remark : "" };
}

async function runCall(actor: Actor, open: OpenCall, place: Place | undefined): Promise<void> {
  const { call, remark } = understood(actor, open.call);
  const remarked = <Said extends { text: string }>(said: Said): Said => ({ ...said, text: said.text + remark });
  let events: () => Event[];
  try {
    const outcome = await perform(actor, { ...open, call }, place);
    if (typeof outcome === "function") events = () => verdictEvents(actor, call, remarked(outcome()));
    else {
      const output = await afterUse(actor, call, outcome, place);
      events = () => [finished(actor, call, remarked(output), fileUse(output, place))];
    }
  } catch (error) {
    if (error instanceof Pause) throw error;
    const text = clip(errorMessage(error), actor.kit.room);
    events = () => (error instanceof Halt ? error.events() : [finished(actor, call, { text, isError: true })]);
  }
  actor.signal.throwIfAborted();
  actor.append(events());
}

async function perform(actor: Actor, open: OpenCall, place: Place | undefined): Promise<ToolOutput | Rule> {
  const { stage, session, kit, signal } = actor;
  const { call } = open;
  if (open.started) throw new Refusal(UNKNOWN_OUTCOME);
  if (call.fault) throw new Refusal(call.fault);
  const tool = toolFor(actor, call);
  if (!tool)
    throw new Refusal(
      `You have no tool "${call.name}". Yours are: ${kit.tools.map(({ name }) => name).join(", ") || "none"}.`,
    );

  const input = await tool.parse(call.input);
  const context = contextFor(actor, call, place);
  const accesses = (await tool.access?.(input, context)) ?? [];
  const asking = await authorise(actor, open, tool.name, accesses, place);
  if (asking) return asking;

  const changed = tool.effect === "changes" && place && !context.confinement.readOnly ? stage.workplace : undefined;
  if (tool.effect === "changes") {
    await changed?.beforeChange(accesses);
    actor.append([{ type: "tool.started", session: session.id, callId: call.id }]);
  }
  if (tool.effect !== "records") await stage.tree.committed();
  signal.throwIfAborted();
  const attributes = { "gen_ai.tool.name": tool.name, "gen_ai.agent.name": session.name };
  const run = (): Promise<ToolOutput | Rule> =>
    traced("execute_tool", tool.name, attributes, async () => tool.run(input, context));
  const files = accesses.flatMap((access) => (access.kind === "write" ? access.realPath : []));
  return changed ? changed.change(run, files.length ? () => files : undefined) : run();
}

/** Fits an output to the window, and adds what `PostToolUse` hooks have to say. */
async function afterUse(
  actor: Actor,
  call: ToolCall,
  output: ToolOutput,
  place: Place | undefined,
): Promise<ToolOutput> {
  const { room } = actor.kit;
  let { text } = output;
  // Tools that page themselves may run a little over, for their last line.
  if (text.length > room + 1000) {
    text = clip(text, room, place ? `read ${await place.workspace.keepOutput(text)} for all of it` : "");
  }
  const fields = { tool_name: toolFor(actor, call)?.name ?? call.name, tool_input: call.input, tool_use_id: call.id };
  const hooks = output.isError
    ? undefined
    : await hookVerdict(actor, { hook_event_name: "PostToolUse", ...fields, tool_response: text });
  const feedback = [hooks?.block, hooks?.context].filter(Boolean).join("\n");
  return { ...output, text: feedback ? `${text}\n\nA hook says: ${feedback}` : text };
}

function fileUse({ file }: ToolOutput, place: Place | undefined): FileUse | undefined {
  if (!file || !place) return undefined;
  const deliverable = file.wrote && !place.checkout ? place.workspace.nameOf(file.path) : undefined;
  return { path: file.path, version: file.version, deliverable };
}

/** A rule's effect and the call's result are appended together, so they happen exactly once. */
function verdictEvents(actor: Actor, call: ToolCall, verdict: Verdict): Event[] {
  const session = actor.session.id;
  if (verdict.ok && verdict.wait)
    return [...verdict.events, { type: "tool.waiting", session, callId: call.id, wait: verdict.wait }];
  const result = finished(actor, call, { text: verdict.text, isError: !verdict.ok });
  return [...verdict.events, { ...result, endsTurn: verdict.endsTurn || undefined }];
}

function finished(
  { session }: Actor,
  call: ToolCall,
  output: ToolOutput,
  file?: FileUse,
): Event & { type: "tool.finished" } {
  const { text, isError, images } = output;
  const result = { callId: call.id, name: call.name, text, isError: isError || undefined, images };
  return { type: "tool.finished", session: session.id, result, file };
}
