const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Style = keyof typeof STYLES;

/** Text to print. A style is never part of the string, so all strings can be made safe on their way out. */
export type Piece = string | { style: Style | undefined; text: string };

/** Control characters other than tab and line feed, and the marks that reorder or break a line. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

export function styled(style: Style | undefined, text: string): Piece {
  return { style, text };
}

export function textOf(piece: Piece): string {
  return typeof piece === "string" ? piece : piece.text;
}

/**
 * Spells out whatever a terminal would obey, as `\u001b`. Nothing is dropped, so what a person approves is all that
 * runs, and JSON keeps its value.
 */
export function safe(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** One of the process's two outputs. All that the CLI prints goes through it. */
class Output {
  /** Set while a prompt is on the screen: it gets the text, to put it above itself. */
  divert: ((text: string) => void) | undefined;
  readonly #name: "stdout" | "stderr";
  #stream: NodeJS.WriteStream | undefined;
  #onClose: (() => void) | undefined;
  #closed = false;

  constructor(name: "stdout" | "stderr") {
    this.#name = name;
  }

  get isTerminal(): boolean {
    return this.#open().isTTY === true;
  }

  line(...pieces: (Piece | Piece[])[]): void {
    this.write(...pieces, "\n");
  }

  write(...pieces: (Piece | Piece[])[]): void {
    this.writeRaw(this.render(pieces.flat()));
  }

  /** One value on one line, or indented for a person. */
  json(value: unknown, { indent = this.isTerminal } = {}): void {
    this.line(JSON.stringify(value, null, indent ? 2 : 0));
  }

  /** Safe text, in colour where the terminal has it and `NO_COLOR` is not set. */
  render(pieces: Piece[]): string {
    const coloured = this.isTerminal && !process.env.NO_COLOR && process.env.TERM !== "dumb";
    return pieces
      .map((piece) => {
        const text = safe(textOf(piece));
        const style = coloured && typeof piece !== "string" && piece.style;
        return style ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
      })
      .join("");
  }

  /** For text that is rendered already, or is not going to a terminal. */
  writeRaw(text: string | Uint8Array): void {
    if (this.divert) this.divert(String(text));
    else if (!this.#closed) this.#open().write(text);
  }

  /** Waits for a slow reader, so that long output does not pile up in memory. */
  async drained(): Promise<void> {
    const stream = this.#open();
    if (stream.writableNeedDrain && !this.#closed) await new Promise((resolve) => stream.write("", resolve));
  }

  /** Calls back when the reader has gone, as `head` does. */
  onClose(listener: () => void): void {
    this.#onClose = listener;
  }

  #open(): NodeJS.WriteStream {
    this.#stream ??= process[this.#name].on("error", ({ code, message }: NodeJS.ErrnoException) => {
      if (this.#closed) return;
      this.#closed = true;
      this.#onClose?.();
      // A reader or a terminal that has gone wanted no more. Anything else, such as a full disk, lost output.
      if (code === "EPIPE" || code === "EIO" || code === "ECONNRESET") return;
      stderr.line(`error: cannot write to ${this.#name}: ${message}`);
      process.once("exit", () => {
        process.exitCode ||= 1;
      });
    });
    return this.#stream;
  }
}

export const stdout = new Output("stdout");
export const stderr = new Output("stderr");
