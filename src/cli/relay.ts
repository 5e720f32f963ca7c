import { chmodSync, unlinkSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { LiveEvent } from "../runtime/host.ts";
import { homesOf } from "../sdk/homes.ts";

const SEND_MS = 60;
const REDIAL_MS = 500;
/** The end of a reply that is kept: more than a screen shows. */
const DRAFT_CHARS = 12_000;
/** The longest socket path on macOS. Node would cut a longer one short, and so listen somewhere else. */
const PATH_BYTES = 103;
const ID_CHARS = 36;

/** A summary or a search has no reply, but its retries make a draft too. */
export const ENDS_DRAFT = new Set<LiveEvent["type"]>([
  "model.replied",
  "history.compacted",
  "tool.finished",
  "turn.interrupted",
  "session.ended",
]);

/** A reply so far. It began after the event `after`. */
export interface Draft {
  after: number;
  text: string;
  reasoning: string;
  retry?: { reason: string; delayMs: number };
}

/**
 * Offers the replies that are streaming in this process to other processes, on a private socket that exists while the
 * run does. A reader names one member, and is sent its whole draft whenever that has changed, so a slow one only skips.
 */
export class Relay {
  readonly drafts = new Map<string, Draft>();
  readonly #tree: string;
  readonly #readers = new Map<Socket, { member: string; sent?: Draft }>();
  #server: Server | undefined;
  #timer: NodeJS.Timeout | undefined;
  #seq = 0;

  constructor(tree: string) {
    this.#tree = tree;
  }

  observe(event: LiveEvent): void {
    if (event.type === "model.progress") this.#extend(event);
    else this.#seq = event.seq;
    if (event.type === "run.started") this.#listen();
    else if (event.type === "run.ended") this.close();
    else if ("session" in event && ENDS_DRAFT.has(event.type)) this.drafts.delete(event.session);
  }

  readonly close = (): void => {
    process.off("exit", this.close);
    this.drafts.clear();
    for (const socket of this.#readers.keys()) socket.destroy();
    this.#server?.close();
    this.#server = undefined;
  };

  #extend({ session, progress }: LiveEvent & { type: "model.progress" }): void {
    const empty = { after: this.#seq, text: "", reasoning: "" };
    const { retry: _, ...draft } = this.drafts.get(session) ?? { ...empty, retry: undefined };
    if (progress.type === "retry") this.drafts.set(session, { ...empty, retry: progress });
    else this.drafts.set(session, { ...draft, [progress.type]: endOf(draft[progress.type] + progress.text) });
    if (this.#readers.size) this.#timer ??= setTimeout(() => this.#send(), SEND_MS);
  }

  #listen(): void {
    const path = socketOf(this.#tree);
    if (!path || this.#server) return;
    try {
      // This process holds the lease, so a socket that is there already is a dead owner's. Not `rmSync`: after a
      // synchronous stat of a socket, Node's module loader fails to follow symlinks, and loads broken packages.
      unlinkSync(path);
    } catch {
      // Usually there is none. One that cannot be removed makes `listen` fail.
    }
    // Without a relay, views show each reply once it is stored.
    this.#server = createServer((socket) => this.#admit(socket)).on("error", () => {});
    if (this.#server.listen(path).listening) chmodSync(path, 0o600);
    process.on("exit", this.close);
  }

  #admit(socket: Socket): void {
    const reader = { member: "" };
    this.#readers.set(socket, reader);
    socket.setEncoding("utf8").on("data", (text: string) => {
      reader.member = (reader.member + text).slice(0, ID_CHARS);
      this.#send();
    });
    socket.on("error", () => {}).on("close", () => this.#readers.delete(socket));
  }

  #send(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const [socket, reader] of this.#readers) {
      const draft = this.drafts.get(reader.member);
      if (!draft || draft === reader.sent || socket.writableNeedDrain) continue;
      reader.sent = draft;
      socket.write(`${JSON.stringify(draft)}\n`);
    }
  }
}

/** Gives a member's drafts from whichever process runs its tree, and none when that stops, until `signal` aborts. */
export function followDrafts(
  tree: string,
  member: string,
  signal: AbortSignal,
  onDraft: (draft?: Draft) => void,
): void {
  const path = socketOf(tree);
  if (!path || signal.aborted) return;
  const socket = connect(path);
  const hangUp = (): void => void socket.destroy();
  signal.addEventListener("abort", hangUp);
  socket.write(member);
  createInterface({ input: socket })
    .on("error", () => {})
    .on("line", (line) => onDraft(parsed(line)));
  socket
    .on("error", () => {})
    .on("close", () => {
      signal.removeEventListener("abort", hangUp);
      if (signal.aborted) return;
      if (socket.bytesRead) onDraft();
      setTimeout(followDrafts, REDIAL_MS, tree, member, signal, onDraft).unref();
    });
}

/** An owner that is killed may leave half a line. */
function parsed(line: string): Draft | undefined {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** It is cut seldom and at a line's start, so that the rows on a screen keep still. */
function endOf(text: string): string {
  if (text.length <= DRAFT_CHARS) return text;
  const end = text.slice(-DRAFT_CHARS / 2);
  return end.slice(end.slice(0, 1000).indexOf("\n") + 1);
}

function socketOf(tree: string): string | undefined {
  const path = join(homesOf().stateHome, `${tree.slice(0, 13)}.sock`);
  return Buffer.byteLength(path) <= PATH_BYTES ? path : undefined;
}
