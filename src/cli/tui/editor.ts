import { LIMITS } from "../../core/limits.ts";
import { UsageError } from "../../core/usage-error.ts";
import { columnsOf, graphemesOf, visible } from "./lines.ts";

const HISTORY_ENTRIES = 200;
/** How much text on each side of the cursor is laid out, and how much is searched for a character or a word. */
const SHOWN_CHARS = 2000;
const NEARBY_CHARS = 200;

/** The message that is being written, and those that were sent before it. */
export class Editor {
  /** When the first character of the message was typed. */
  begunAt = 0;
  #before = "";
  #after = "";
  #history: string[];
  /** While the history is browsed: the entry in view, and the message that it stands in for. */
  #browsing: { index: number; unsent: string } | undefined;

  constructor(history: string[]) {
    this.#history = history;
  }

  get text(): string {
    return this.#before + this.#after;
  }

  insert(text: string): void {
    if (this.text.length + text.length > LIMITS.briefChars)
      throw new UsageError(`A message has at most ${LIMITS.briefChars} characters. Put the rest in a file.`);
    if (!this.text) this.begunAt = Date.now();
    this.#before += text;
  }

  /** Empties the editor into the history. */
  take(): string {
    const { text } = this;
    if (text.trim() && text !== this.#history.at(-1)) this.#history = [...this.#history, text].slice(-HISTORY_ENTRIES);
    [this.#before, this.#after, this.#browsing] = ["", "", undefined];
    return text;
  }

  /** Carries out an editing key, and says whether it was one. */
  press(key: string): boolean {
    if (key === "return" && this.#before.endsWith("\\")) this.#before = `${this.#before.slice(0, -1)}\n`;
    else if (["enter", "alt+return", "shift+return"].includes(key)) this.insert("\n");
    else if (key === "up") this.#up();
    else if (key === "down") this.#down();
    else return this.#moveOrDelete(key);
    return true;
  }

  /** At most `height` rows around the cursor, and its place among them. */
  layout(width: number, height: number): { rows: string[]; row: number; column: number } {
    const rows = [""];
    let used = 0;
    const lay = (text: string): void => {
      for (const character of graphemesOf(visible(text))) {
        if (character !== "\n") {
          rows[rows.length - 1] += character;
          used += columnsOf(character);
        }
        // A row ends while a wide character, or the cursor, would still fit.
        if (character !== "\n" && used < width - 1) continue;
        rows.push("");
        used = 0;
      }
    };
    // The start moves in steps, so that the rows of a long line keep still while it is typed on.
    lay(this.#before.slice(Math.max(0, Math.floor(this.#before.length / SHOWN_CHARS) - 1) * SHOWN_CHARS));
    const [row, column] = [rows.length - 1, used];
    lay(this.#after.slice(0, SHOWN_CHARS));
    const top = Math.max(0, row - height + 1);
    return { rows: rows.slice(top, top + height), row: row - top, column };
  }

  #moveOrDelete(key: string): boolean {
    const [before, after] = [this.#before.slice(-NEARBY_CHARS), this.#after.slice(0, NEARBY_CHARS)];
    const [left, right] = [-(graphemesOf(before).at(-1)?.length ?? 0), graphemesOf(after)[0]?.length ?? 0];
    const [wordLeft, wordRight] = [before.search(/\S*\s*$/) - before.length, /^\s*\S*/.exec(after)?.[0].length ?? 0];
    const [start, end] = [-this.#column(), `${this.#after}\n`.indexOf("\n")];
    const move = {
      left,
      right,
      "ctrl+left": wordLeft,
      "alt+left": wordLeft,
      "alt+b": wordLeft,
      "ctrl+right": wordRight,
      "alt+right": wordRight,
      "alt+f": wordRight,
      home: start,
      "ctrl+a": start,
      end,
      "ctrl+e": end,
    }[key];
    const remove = {
      backspace: left,
      delete: right,
      "ctrl+d": right,
      "ctrl+w": wordLeft,
      "alt+backspace": wordLeft,
      "ctrl+u": start,
      "ctrl+k": end,
    }[key];
    if (move !== undefined) this.#move(move);
    else if (remove === undefined) return false;
    else if (remove < 0) this.#before = this.#before.slice(0, remove);
    else this.#after = this.#after.slice(remove);
    return true;
  }

  #up(): void {
    if (!this.#before.includes("\n") || (this.#browsing && !this.#after)) this.#browse(-1);
    else {
      const column = this.#column();
      this.#move(-column - 1);
      this.#move(Math.min(0, column - this.#column()));
    }
  }

  #down(): void {
    const [rest = "", below] = this.#after.split("\n", 2);
    if (below === undefined) this.#browse(1);
    else this.#move(rest.length + 1 + Math.min(this.#column(), below.length));
  }

  #browse(step: number): void {
    const { index, unsent } = this.#browsing ?? { index: this.#history.length, unsent: this.text };
    const text = [...this.#history, unsent][index + step];
    if (text === undefined) return;
    this.#browsing = index + step < this.#history.length ? { index: index + step, unsent } : undefined;
    [this.#before, this.#after, this.begunAt] = [text, "", Date.now()];
  }

  #column(): number {
    return this.#before.length - this.#before.lastIndexOf("\n") - 1;
  }

  #move(by: number): void {
    const { text } = this;
    const wanted = this.#before.length + by;
    const at = /[\udc00-\udfff]/.test(text.charAt(wanted)) ? wanted - 1 : wanted;
    [this.#before, this.#after] = [text.slice(0, at), text.slice(at)];
  }
}
