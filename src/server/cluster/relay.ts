import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { connectionTo } from "../../store/postgres.ts";
import type { ProgressEvent } from "../dispatcher.ts";

const BATCH_MS = 25;
/** A notification holds less than 8000 bytes. */
const PIECE_CHARS = 7900;
/** Progress is never stored, so what a slow database cannot take is dropped. The whole reply follows anyway. */
const MAX_WAITING_CHARS = 8 * 2 ** 20;
const RECONNECT_MS = 250;

/** A channel for each tree, so that only servers with a watcher get its progress. */
function channelOf(tree: string): string {
  return `progress:${tree}`;
}

/** Sends the progress of this process's trees by NOTIFY, in batches. */
export class Announcer {
  readonly #pool: pg.Pool;
  readonly #waiting = new Map<string, string[]>();
  #chars = 0;
  #sending = false;

  constructor(pool: pg.Pool) {
    this.#pool = pool;
  }

  publish(tree: string, event: ProgressEvent): void {
    if (this.#chars > MAX_WAITING_CHARS) return;
    const [json, events] = [JSON.stringify(event), this.#waiting.get(tree) ?? []];
    events.push(json);
    this.#waiting.set(tree, events);
    this.#chars += json.length;
    if (!this.#sending) void this.#send();
  }

  async #send(): Promise<void> {
    this.#sending = true;
    while (this.#waiting.size) {
      const notices = [...this.#waiting].flatMap(([tree, events]) =>
        piecesOf(`[${events}]`).map((payload) => ({ channel: channelOf(tree), payload })),
      );
      this.#waiting.clear();
      this.#chars = 0;
      const text = "select pg_notify(channel, payload) from json_to_recordset($1) as n(channel text, payload text)";
      await this.#pool.query(text, [JSON.stringify(notices)]).catch(() => {});
      await sleep(BATCH_MS);
    }
    this.#sending = false;
  }
}

/**
 * One statement's notifications arrive together and in order. Each piece starts with the number still to come, which
 * also keeps PostgreSQL from folding equal ones into one.
 */
function piecesOf(json: string): string[] {
  const text = Buffer.from(json).toString("base64");
  const count = Math.ceil(text.length / PIECE_CHARS);
  return Array.from(
    { length: count },
    (_, index) => `${count - index - 1} ${text.slice(index * PIECE_CHARS, (index + 1) * PIECE_CHARS)}`,
  );
}

/** Hears the progress of the trees that someone here watches, on a connection that it restores when it dies. */
export class Listener {
  readonly #url: string;
  readonly #watchers = new EventEmitter().setMaxListeners(0);
  readonly #closing = new AbortController();
  /** Runs a statement on the connection, if there is one. The next one listens to all channels anyway. */
  #tell: ((verb: "listen" | "unlisten", channel: string) => void) | undefined;
  #listening: Promise<void> | undefined;

  constructor(url: string) {
    this.#url = url;
  }

  subscribe(tree: string, onEvent: (event: ProgressEvent) => void): () => void {
    const channel = channelOf(tree);
    this.#watchers.on(channel, onEvent);
    this.#tell?.("listen", channel);
    this.#listening ??= this.#keepListening();
    return () => {
      if (!this.#watchers.off(channel, onEvent).listenerCount(channel)) this.#tell?.("unlisten", channel);
    };
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#listening;
  }

  async #keepListening(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      const client = new pg.Client(connectionTo(this.#url)).on("error", () => {});
      await this.#listen(client).catch(() => {});
      this.#tell = undefined;
      await client.end();
      await sleep(RECONNECT_MS, undefined, { signal }).catch(() => {});
    }
  }

  /** Ends when the connection does. */
  async #listen(client: pg.Client): Promise<void> {
    let text = "";
    client.on("notification", ({ channel, payload = "" }) => {
      const [toCome, piece] = payload.split(" ");
      text += piece;
      if (toCome !== "0") return;
      const events: ProgressEvent[] = JSON.parse(Buffer.from(text, "base64").toString());
      text = "";
      for (const event of events) this.#watchers.emit(channel, event);
    });
    await client.connect();
    let told: Promise<unknown> = Promise.resolve();
    this.#tell = (verb, channel) => {
      told = told.then(() => client.query(`${verb} ${pg.escapeIdentifier(channel)}`)).catch(() => client.end());
    };
    for (const channel of this.#watchers.eventNames()) this.#tell("listen", String(channel));
    await once(client, "end", { signal: this.#closing.signal });
  }
}
