import { stdout } from "../terminal.ts";
import { cut, type Line } from "./lines.ts";

/** The alternate screen and bracketed paste on, and line wrap off, so that a misjudged width spoils one row at most. */
const ENTER = "\x1b[?1049h\x1b[?2004h\x1b[?7l";
const LEAVE = "\x1b[?7h\x1b[?2004l\x1b[?1049l\x1b[?25h";
const FRAME_MS = 25;

export interface Size {
  width: number;
  height: number;
}

export interface Frame {
  rows: Line[];
  cursor: { row: number; column: number };
}

/** The whole terminal, for as long as a view is open. It sends only the rows that have changed. */
export class Screen {
  readonly #draw: (size: Size) => Frame;
  #painted: string[] = [];
  #cursor = "";
  #paintedAt = 0;
  #timer: NodeJS.Timeout | undefined;
  #open = true;

  constructor(draw: (size: Size) => Frame) {
    this.#draw = draw;
    stdout.writeRaw(ENTER);
    process.stdout.on("resize", this.repaint);
    // Unlike `exit`, this comes before Node prints the error, which the alternate screen would take with it.
    process.on("uncaughtExceptionMonitor", this.close).on("exit", this.close);
    this.update();
  }

  /** Asks for a frame. Requests that come close together share one. */
  readonly update = (): void => {
    if (this.#open)
      this.#timer ??= setTimeout(() => this.#paint(), Math.max(0, this.#paintedAt + FRAME_MS - Date.now()));
  };

  readonly repaint = (): void => {
    this.#painted = [];
    this.update();
  };

  readonly close = (): void => {
    if (!this.#open) return;
    this.#open = false;
    clearTimeout(this.#timer);
    process.stdout.off("resize", this.repaint);
    process.off("uncaughtExceptionMonitor", this.close).off("exit", this.close);
    stdout.writeRaw(LEAVE);
  };

  #paint(): void {
    [this.#timer, this.#paintedAt] = [undefined, Date.now()];
    const [width, height] = [process.stdout.columns || 80, process.stdout.rows || 24];
    const frame = this.#draw({ width, height });
    const rows = Array.from({ length: height }, (_, row) => stdout.render(cut(frame.rows[row] ?? [], width)));
    const changes = rows
      .map((text, row) => (text === this.#painted[row] ? "" : `\x1b[${row + 1}H\x1b[2K${text}`))
      .join("");
    const cursor = `\x1b[${frame.cursor.row + 1};${frame.cursor.column + 1}H`;
    if (changes || cursor !== this.#cursor)
      stdout.writeRaw(`\x1b[?2026h\x1b[?25l${changes}${cursor}\x1b[?25h\x1b[?2026l`);
    [this.#painted, this.#cursor] = [rows, cursor];
  }
}
