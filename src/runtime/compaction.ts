import { type Message, textOf } from "../core/messages.ts";
import type { Session } from "../core/state.ts";
import { ModelError } from "../models/model.ts";
import { CHARS_PER_TOKEN } from "./kits.ts";
import { callModel } from "./model-call.ts";
import { recap, SUMMARISER, transcript } from "./prompts/recap.ts";
import type { Actor } from "./stage.ts";

const IMAGE_CHARS = 1600 * CHARS_PER_TOKEN;
const sizes = new WeakMap<Message, number>();

export function isNearlyFull({ session, kit }: Actor): boolean {
  const { history, measured } = session;
  const own = charsOf(history) / CHARS_PER_TOKEN;
  // Some servers count nothing, or only what they had not cached. New text is reckoned densely, as code can be.
  const counted = measured ? measured.tokens + charsOf(history.slice(measured.messages)) / 3 : 0;
  const tokens = Math.max(counted, own + kit.prefixChars / CHARS_PER_TOKEN);
  // Where the prompt and tools alone nearly fill the window, a summary would gain nothing.
  const worthIt = history.length > 2 && tokens - kit.prefixChars / CHARS_PER_TOKEN > kit.model.inputLimit / 5;
  return worthIt && tokens > 0.9 * kit.model.inputLimit;
}

/**
 * Replaces all but the latest messages with a recap. Each refusal by the provider shows that the window is smaller
 * than was thought, so less is kept. False if there is nothing that may be taken out.
 */
export async function compact(actor: Actor, refusals: number): Promise<boolean> {
  const { state, session, kit } = actor;
  const { history } = session;
  const window = kit.model.inputLimit * CHARS_PER_TOKEN;
  const chars = refusals ? Math.min(window, charsOf(history)) / 2 ** (refusals - 1) : window;

  const kept = tailLength(session, Math.min(chars / 5, 80_000), refusals);
  if (kept >= history.length) return false;
  const summary = await summarise(actor, history.slice(0, history.length - kept), Math.floor(chars / 2));
  const text = recap(state, session, summary, Math.max(1000, Math.min(kit.room, Math.floor(chars / 8))));
  actor.append([{ type: "history.compacted", session: session.id, text, kept }]);
  return true;
}

/** How many of the latest messages stay as they are. A call is never parted from its result. */
function tailLength({ history, brief }: Session, room: number, refusals: number): number {
  const last = history.at(-1);
  // Input that is still unanswered stays whole. Only other agents' words are given up, and only as a last resort.
  const precious = last?.role === "user" && (refusals < 2 || last.text.includes(brief.at(-1) ?? "\0"));
  let kept = Number(precious);
  for (let count = 1, chars = 0; count < history.length; count++) {
    const message = history[history.length - count] as Message;
    chars += charsOf([message]);
    if (chars > room) break;
    if (message.role !== "tool") kept = count;
  }
  return kept;
}

async function summarise(actor: Actor, messages: Message[], room: number): Promise<string> {
  const history: Message[] = [{ role: "user", text: transcript(messages, Math.max(room, 1000)) }];
  try {
    return textOf((await callModel(actor, "aside", { system: SUMMARISER, tools: [], history })).parts);
  } catch (error) {
    // The recap carries what matters most without a summary.
    if (error instanceof ModelError && (error.fault === "overflow" || error.fault === "rejected")) return "";
    throw error;
  }
}

function charsOf(messages: readonly Message[]): number {
  let total = 0;
  for (const message of messages) {
    const size = sizes.get(message) ?? measure(message);
    sizes.set(message, size);
    total += size;
  }
  return total;
}

function measure(message: Message): number {
  if (message.role === "user") return message.text.length;
  const lengths =
    message.role === "tool"
      ? message.results.map(({ text, images = [] }) => text.length + images.length * IMAGE_CHARS)
      : message.parts.map((part) => (part.type === "call" ? JSON.stringify(part.input) : part.text).length);
  return lengths.reduce((sum, length) => sum + length + 40, 0);
}
