import assert from "node:assert/strict";
import type { StoredEvent } from "../../src/core/events.ts";
import { checkUsage, checkViews, foldChecked } from "../../src/core/invariants.fixture.ts";
import { emptyTree } from "../../src/core/state.ts";
import type { Simulation } from "./simulate.ts";

type Played = Awaited<ReturnType<typeof Simulation.play>>;

/** Holds the journal to the invariants, and to all that the world outside it has seen. */
export function audit({ simulation, id, journal, views }: Played) {
  simulation.provider.model.expectExhausted();
  const [first] = journal;
  assert(first?.type === "run.configured");
  const state = emptyTree(id, first.config);
  for (const event of journal) foldChecked(state, event);
  checkViews(state, views);
  assert.equal(simulation.results.at(-1)?.status, state.status, "the caller was told another status");

  const charged = journal.flatMap((event) => ("usage" in event ? event.usage : []));
  checkUsage(state, charged);
  // The estimate for an attempt that broke off counts as no call.
  const paid = charged.filter(({ calls }) => calls > 0).map(({ outputTokens }) => outputTokens);
  const { served } = simulation.provider;
  assert(isDistinct(paid) && paid.every((reply) => served.has(reply)), "a reply was charged twice, or never sent");
  if (!simulation.crashes.length && !journal.some(cutsShort)) assert.equal(paid.length, served.size, "a free reply");

  checkNothingLost(simulation, journal);
  checkNothingTwice(simulation, journal);
  checkMail(journal);
  for (const event of journal) {
    const words = "reason" in event ? event.reason : "result" in event ? event.result.text : "";
    assert(!/Cannot read prop|is not a function|never introduced/.test(words ?? ""), `the engine threw: ${words}`);
  }
}

function checkNothingLost({ observed, acknowledged, changes, provider }: Simulation, journal: StoredEvent[]) {
  const plain = (event: unknown) => JSON.parse(JSON.stringify(event ?? null));
  for (const event of observed) assert.deepEqual(journal[event.seq - 1], plain(event), "an observed event is lost");
  const mailed = journal.flatMap((event) => (event.type === "mail.sent" ? event.text : []));
  for (const text of acknowledged) assert(mailed.includes(text), "an acknowledged message is lost");

  const parts = journal.flatMap((event) => (event.type === "model.replied" ? event.parts : []));
  const started = new Set(journal.flatMap((event) => (event.type === "tool.started" ? event.callId : [])));
  const begun = parts.flatMap((part) => (part.type === "call" && started.has(part.id) ? [part.input.mark] : []));
  for (const mark of changes) assert(begun.includes(mark), "a change ran before it was stored");

  const stored = new Set(journal.flatMap((event) => ("text" in event ? event.text : [])));
  for (const { messages, tools } of provider.model.requests) {
    const input = messages.at(-1);
    if (tools.length && input?.role === "user")
      assert(stored.has(input.text), `a request left before it was stored: ${input.text}`);
  }
}

function checkNothingTwice({ changes }: Simulation, journal: StoredEvent[]) {
  assert(isDistinct(changes), "a change happened twice");
  const effects = journal.flatMap((event) => {
    if (event.type === "task.posted") return event.title;
    if (event.type === "post.added") return marksIn(event.text);
    // A `Team` passes one input on to several members.
    return event.type === "mail.sent" && !event.opening ? event.text : [];
  });
  assert(isDistinct(effects), "a task, post or message was made twice");
}

/** Each delivery holds exactly the mail that was sent to its session since the last one, in order. */
function checkMail(journal: StoredEvent[]) {
  const boxes = new Map<string, { ever: string[]; unread: string[] }>();
  for (const event of journal) {
    if (event.type === "session.created") boxes.set(event.session, { ever: [], unread: [] });
    if (event.type === "mail.sent") {
      for (const box of event.to.flatMap((id) => boxes.get(id) ?? [])) {
        box.ever.push(...marksIn(event.text));
        box.unread.push(...marksIn(event.text));
      }
    }
    const box = "session" in event ? boxes.get(event.session) : undefined;
    if (box && event.type === "inbox.delivered") {
      const delivered = marksIn(event.text).filter((mark) => box.ever.includes(mark));
      assert.deepEqual(delivered, box.unread.splice(0), "mail was lost, repeated or out of order");
    }
  }
}

/** Whether an event may abort a model call whose reply is on its way. */
function cutsShort(event: StoredEvent) {
  if (event.type === "run.ended") return event.status === "paused" || event.status === "failed";
  return event.type === "turn.interrupted" || (event.type === "session.ended" && event.how === "stopped");
}

function marksIn(text: string): string[] {
  return text.match(/\[mark \d+\]/g) ?? [];
}

function isDistinct(values: unknown[]) {
  return new Set(values).size === values.length;
}

/** The kinds of thing that happened in a simulation. */
export function reached({ simulation, journal }: Played) {
  return new Set([
    ...journal.map(kindOf),
    ...simulation.provider.faults.map((fault) => `fault ${fault}`),
    ...simulation.crashes.map((when) => `crash ${when}`),
    `last ending ${simulation.results.at(-1)?.status}`,
  ]);
}

function kindOf(event: StoredEvent) {
  switch (event.type) {
    case "run.ended":
      return `${event.type} ${event.status}`;
    case "session.created":
      return `${event.type} ${event.kind}${event.crew ? ` ${event.crew.mode}` : ""}`;
    case "session.ended":
      return `${event.type} ${event.how}`;
    case "session.prompted":
      return `${event.type} ${event.cause}`;
    case "plan.reviewed":
      return `${event.type} ${event.approved ? "approved" : "rejected"}`;
    case "tool.waiting":
      return `${event.type} ${event.wait.for}`;
    case "tool.finished":
      return /was not run again|talked at length|cannot wait on it/.exec(event.result.text)?.[0] ?? event.type;
    default:
      return event.type;
  }
}
