import type { StoredEvent } from "../../core/events.ts";
import type { ToolResult } from "../../core/messages.ts";
import type { EventQuery } from "../../store/journal.ts";
import { ENDS_DRAFT } from "../relay.ts";
import type { Look } from "./call-lines.ts";
import { eventLines, TRANSCRIBED } from "./event-lines.ts";
import type { Line } from "./lines.ts";

const PAGE = 100;
const HELD = 4 * PAGE;

/** A row, by the event that it shows, so that it keeps its place while others are loaded and dropped. */
interface Place {
  seq: number;
  row: number;
}

/** One member's conversation. It holds a few pages of events around what is in view, and lays each out once. */
export class Transcript {
  readonly #read: (query: EventQuery) => Promise<StoredEvent[]>;
  readonly #drawn = new WeakMap<StoredEvent, { key: string; lines: Line[] }>();
  #events: StoredEvent[] = [];
  #reachesStart = false;
  #reachesEnd = false;
  /** The first row in view, unless the view follows the end. */
  #top: Place | undefined;
  #look: Look = { width: 80, unfolded: false };
  #height = 1;
  #loading: Promise<unknown> = Promise.resolve();

  constructor(read: (query: EventQuery) => Promise<StoredEvent[]>) {
    this.#read = (query) => read({ ...query, types: TRANSCRIBED, limit: PAGE });
  }

  get scrolled(): boolean {
    return this.#top !== undefined;
  }

  /** Whether a reply that began after the event `seq` has been stored or cut short since. */
  hasMovedOn(seq: number): boolean {
    return this.#events.some((event) => event.seq > seq && ENDS_DRAFT.has(event.type));
  }

  /** The rows in view. `ending` follows the last event. */
  rows(look: Look, height: number, ending: Line[]): Line[] {
    [this.#look, this.#height] = [look, height];
    const lines = this.#blocks().flat();
    if (this.#reachesEnd) lines.push(...ending);
    const top = Math.min(this.#topRow(lines.length), Math.max(0, lines.length - height));
    return lines.slice(top, top + height);
  }

  /** Goes to the end, and follows it from then on. */
  follow(): Promise<void> {
    return this.#inTurn(async () => {
      const events = await this.#read({ before: Number.MAX_SAFE_INTEGER });
      [this.#events, this.#top, this.#reachesStart, this.#reachesEnd] = [events, undefined, events.length < PAGE, true];
      while (!this.#reachesStart && this.#events.every(({ type }) => type === "tool.finished")) await this.#loadOlder();
    });
  }

  /** Takes in what has been stored since. */
  catchUp(): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.#reachesEnd) return;
      do {
        await this.#loadNewer();
        this.#trim();
      } while (!this.#reachesEnd && !this.#top);
    });
  }

  /** Moves by a screen, less a little overlap. */
  page(direction: 1 | -1): Promise<void> {
    return this.#inTurn(async () => {
      const by = direction * Math.max(1, this.#height - 2);
      const total = (): number => this.#blocks().reduce((sum, block) => sum + block.length, 0);
      const wanted = (): number => this.#topRow(total()) + by;
      while (wanted() < 0 && !this.#reachesStart) await this.#loadOlder();
      while (wanted() + this.#height >= total() && !this.#reachesEnd) await this.#loadNewer();
      const top = Math.max(0, wanted());
      this.#top = top + this.#height >= total() ? undefined : this.#placeOf(top);
      this.#trim();
    });
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#loading.then(work);
    this.#loading = done.catch(() => {});
    return done;
  }

  async #loadOlder(): Promise<void> {
    const page = await this.#read({ before: this.#events[0]?.seq ?? 0 });
    [this.#events, this.#reachesStart] = [[...page, ...this.#events], page.length < PAGE];
  }

  async #loadNewer(): Promise<void> {
    const page = await this.#read({ after: this.#events.at(-1)?.seq });
    [this.#events, this.#reachesEnd] = [[...this.#events, ...page], page.length < PAGE];
  }

  #trim(): void {
    const { length } = this.#events;
    if (length <= HELD) return;
    const top = this.#top ? this.#events.findIndex(({ seq }) => seq === this.#top?.seq) : length;
    const start = Math.max(0, Math.min(top - PAGE, length - HELD));
    this.#events = this.#events.slice(start, start + HELD);
    this.#reachesStart &&= start === 0;
    this.#reachesEnd &&= start + HELD === length;
  }

  #topRow(total: number): number {
    if (!this.#top) return Math.max(0, total - this.#height);
    const { seq, row } = this.#top;
    const blocks = this.#blocks().slice(0, this.#events.findIndex((event) => event.seq === seq) + 1);
    return blocks.reduce((sum, block) => sum + block.length, 0) - Math.max(0, (blocks.at(-1)?.length ?? 0) - row);
  }

  #placeOf(top: number): Place | undefined {
    let row = top;
    for (const [index, { length }] of this.#blocks().entries()) {
      if (row < length) return { seq: (this.#events[index] as StoredEvent).seq, row };
      row -= length;
    }
    return undefined;
  }

  /** Each event's rows. They are made last to first, since a reply shows the results that follow it. */
  #blocks(): Line[][] {
    let results: ToolResult[] = [];
    const blocks = this.#events.toReversed().map((event) => {
      if (event.type === "tool.finished") results.push(event.result);
      const own = event.type === "model.replied" ? results : [];
      if (own === results) results = [];
      const key = `${this.#look.width} ${this.#look.unfolded} ${own.length}`;
      if (this.#drawn.get(event)?.key !== key)
        this.#drawn.set(event, { key, lines: eventLines(event, own, this.#look) });
      return this.#drawn.get(event)?.lines ?? [];
    });
    return blocks.reverse();
  }
}
