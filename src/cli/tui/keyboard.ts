import { emitKeypressEvents, type Interface, type Key } from "node:readline";
import { LIMITS } from "../../core/limits.ts";

const PASTE_END = "\x1b[201~";
/** Shift+Enter, from the terminals that tell it from Enter. */
const SHIFT_ENTER = "\x1b[13;2u";
/** How long a lone Esc may yet turn out to begin another key. */
const ESCAPE_MS = 50;

/** A key such as `ctrl+t`, `alt+return` or `shift+down`, or text that was typed or pasted. */
export type Input = { key: string } | { text: string };

/** Gives each key and each whole paste, until the returned function is called. */
export function readKeyboard(onInput: (input: Input) => void, onGone: () => void): () => void {
  let paste: { text: string; tail: string } | undefined;
  const onKeypress = (_: unknown, key: Key): void => {
    const { sequence = "" } = key;
    if (paste) {
      // Just enough is kept of a paste that is too long for the editor to refuse it.
      if (paste.text.length <= 2 * LIMITS.briefChars + PASTE_END.length) paste.text += sequence;
      paste.tail = (paste.tail + sequence).slice(-PASTE_END.length);
      if (paste.tail !== PASTE_END) return;
      onInput({ text: paste.text.slice(0, -PASTE_END.length).replace(/\r\n?/g, "\n") });
      paste = undefined;
    } else if (key.name === "paste-start") paste = { text: "", tail: "" };
    else onInput(/\p{Cc}/u.test(sequence) ? { key: nameOf(key) } : { text: sequence });
  };

  const { stdin } = process;
  emitKeypressEvents(stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  stdin.on("keypress", onKeypress).on("end", onGone).on("error", onGone).setRawMode(true).resume();
  return () => void stdin.off("keypress", onKeypress).setRawMode(false).pause();
}

function nameOf({ name = "", sequence, ctrl, meta, shift }: Key): string {
  if (sequence === SHIFT_ENTER) return "shift+return";
  if (name === "escape") return name;
  return `${ctrl ? "ctrl+" : ""}${meta ? "alt+" : ""}${shift ? "shift+" : ""}${name}`;
}
