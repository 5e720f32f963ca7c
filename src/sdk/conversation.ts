import { EventEmitter, on } from "node:events";
import { z } from "zod";
import { hasWordFromUser } from "../core/activity.ts";
import { obey, resumeEvents, whyUnsendable } from "../core/commands.ts";
import type { Event } from "../core/events.ts";
import { LIMITS } from "../core/limits.ts";
import type { JsonObject } from "../core/messages.ts";
import { boardLedBy, claimOf, rootOf, type Session, type TreeState } from "../core/state.ts";
import { blockEvents, stopEvents } from "../core/stopping.ts";
import { UsageError } from "../core/usage-error.ts";
import { accept } from "../core/verdict.ts";
import type { LiveEvent } from "../runtime/host.ts";
import { renderInbox } from "../runtime/prompts/inbox.ts";
import type { Run } from "../runtime/run.ts";
import { callOptions, checked } from "./checked.ts";
import { forerunners } from "./forerunners.ts";
import type { Launcher } from "./launcher.ts";
import { onAbort } from "./on-abort.ts";
import { type ResumeOptions, type RunResult, resultOf, type SendOptions, type StreamEvent } from "./result.ts";

const WITHDRAWN = "The user cancelled the request.";

const sendOptions = callOptions.extend({ outputSchema: z.unknown().optional() });
const resumeOptions = sendOptions.extend({ unfinished: z.boolean().optional() });

export async function send<Structured>(
  launcher: Launcher,
  text: string,
  options: SendOptions<Structured>,
): Promise<RunResult<Structured>> {
  const { signal } = checked("option", sendOptions, options);
  const unsendable = whyUnsendable(checked("message", z.string(), text));
  if (unsendable) throw new UsageError(unsendable);
  const schema = options.outputSchema && launcher.register(options.outputSchema);
  return finish(launcher, await begin(launcher, { text, schema, signal }), signal);
}

export async function* stream<Structured>(
  launcher: Launcher,
  text: string,
  options: SendOptions<Structured>,
): AsyncGenerator<StreamEvent<Structured>> {
  const given = checked("option", sendOptions, options).signal;
  const left = new AbortController();
  const stopListening = onAbort(given, () => left.abort(given?.reason));
  const relay = new EventEmitter();
  const forward = (event: LiveEvent): boolean => relay.emit("event", event);
  const events = on(relay, "event", { close: ["end"] });
  launcher.events.on("event", forward);
  const result = send(launcher, text, { ...options, signal: left.signal }).finally(() => relay.emit("end"));
  const settled = result.catch(() => {});
  try {
    for await (const [event] of events) yield event;
    yield { type: "result", ...(await result) };
  } finally {
    launcher.events.off("event", forward);
    stopListening();
    left.abort();
    await settled;
  }
}

export async function resume<Structured>(
  launcher: Launcher,
  options: ResumeOptions<Structured>,
): Promise<RunResult<Structured>> {
  const { signal, unfinished } = checked("option", resumeOptions, options);
  if (!launcher.stored) throw new UsageError("This session has not begun, so there is nothing to resume.");
  if (options.outputSchema) launcher.register(options.outputSchema);
  return finish(launcher, await begin(launcher, { signal, unfinished }), signal);
}

export async function enqueue(launcher: Launcher, text: string | undefined): Promise<void> {
  await (await begin(launcher, { text, ending: { type: "run.ended", status: "queued" } })).done;
}

interface Beginning {
  text?: string;
  schema?: JsonObject;
  signal?: AbortSignal;
  unfinished?: boolean;
  /** Ends a new run before anything is done. */
  ending?: Event;
}

function begin(launcher: Launcher, { text, schema, signal, unfinished, ending }: Beginning): Promise<Run> {
  return launcher.start({
    title: text ?? "",
    signal,
    open(state, live, setup) {
      if (unfinished && state.status !== "queued" && state.status !== "running") return accept("");
      const verdict = text === undefined ? accept("") : obey(state, { type: "message", text, schema });
      if (text !== undefined && verdict.ok) verdict.events.push(...forerunners(state, text, setup, launcher.options));
      if (live) return verdict;
      const starting = resumeEvents(state, verdict.events, setup.config.check);
      return { ...verdict, events: ending && starting.length ? [...starting, ending] : starting };
    },
  });
}

async function finish<Structured>(
  launcher: Launcher,
  run: Run,
  signal: AbortSignal | undefined,
): Promise<RunResult<Structured>> {
  const { state } = run.tree;
  let stopListening = (): void => {};
  const withdrawn = new Promise<true>((resolve) => {
    stopListening = onAbort(signal, () => {
      if (!run.active) return;
      const shared = launcher.pipelines.size > 0 || programHasWork(state);
      run.tree.append([...readUnread(state), ...(shared ? withdraw(state) : obey(state, { type: "cancel" }).events)]);
      if (shared) resolve(true);
    });
  });
  const ending = await Promise.race([withdrawn, run.done]).finally(stopListening);
  await run.tree.stored();
  const result = resultOf(state);
  if (ending === true) return { ...result, status: "cancelled", reason: WITHDRAWN, output: "" };
  return { ...result, ...(await launcher.structured<Structured>(result.output, rootOf(state).schema)) };
}

function programHasWork(state: TreeState): boolean {
  const posted = boardLedBy(state, state.id).tasks.filter(({ createdBy }) => createdBy === "user");
  return posted.some(({ status }) => status === "open") || [...state.live].some((one) => servesProgram(state, one));
}

function servesProgram(state: TreeState, session: Session): boolean {
  return session.job?.reportsTo === "host" || claimOf(state, session)?.createdBy === "user";
}

/** Puts a cancelled request into the history. Left in the inbox, it would be acted on when the tree next runs. */
function readUnread(state: TreeState): Event[] {
  const root = rootOf(state);
  if (!hasWordFromUser(root) || root.calls.length) return [];
  return [{ type: "inbox.delivered", session: root.id, text: renderInbox(state, root, LIMITS.noticeChars).text }];
}

/** Cancels what the leader set going, and leaves the program's own jobs and tasks at work. */
function withdraw(state: TreeState): Event[] {
  const leaders = [...state.live].filter((session) => session.parent === state.id && !servesProgram(state, session));
  const open = boardLedBy(state, state.id).tasks.filter((task) => task.status === "open" && task.createdBy !== "user");
  return [
    ...leaders.flatMap((session) => stopEvents(state, session, "system", "block")),
    ...open.flatMap((task) => blockEvents(task, "system", WITHDRAWN)),
    { type: "turn.interrupted", session: state.id, reason: WITHDRAWN },
  ];
}
