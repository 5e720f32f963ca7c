import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { textOf } from "../../src/cli/terminal.ts";
import { Editor } from "../../src/cli/tui/editor.ts";
import { fit, type Line, visible, wrap } from "../../src/cli/tui/lines.ts";
import { Transcript } from "../../src/cli/tui/transcript.ts";
import type { StoredEvent } from "../../src/core/events.ts";
import { LIMITS } from "../../src/core/limits.ts";

const plain = (line: Line) => line.map(textOf).join("");

test("rows keep to their width, and wrapping loses nothing but spaces", () => {
  const unit = fc.constantFrom(
    "a",
    "word",
    " ",
    "\n",
    "\t",
    "宽",
    "😀",
    "👩‍👩‍👧",
    "e\u0301",
    "\x1b[2J",
    "\r",
    "\u202e",
  );
  const property = fc.property(fc.string({ unit, size: "medium" }), fc.integer({ min: 4, max: 60 }), (text, width) => {
    const rows = wrap([text], width, "  ").map(plain);
    expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(width);
    expect(rows.join("").replaceAll(" ", "")).toBe(visible(text).replace(/[ \n]/g, ""));
    expect(stringWidth(plain(fit([text], width, ["$1"])))).toBe(width);
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});

test("a long transcript is read a page at a time, keeps its place as it grows, and can all be scrolled through", async () => {
  const events: StoredEvent[] = [];
  const grow = (count: number) => {
    for (let n = 0; n < count; n++) {
      events.push({
        type: "inbox.delivered",
        session: "s",
        seq: events.length + 1,
        at: "",
        text: `${events.length + 1}`,
      });
    }
  };
  let read = 0;
  const transcript = new Transcript(async ({ after = 0, before, limit = 0 }) => {
    const page = before === undefined ? events.slice(after, after + limit) : events.slice(0, before - 1).slice(-limit);
    read += page.length;
    return page;
  });
  const shown = () =>
    transcript
      .rows({ width: 40, unfolded: false }, 42, [])
      .flatMap((row) => plain(row).match(/\d+/) ?? [])
      .map(Number);

  grow(2000);
  await transcript.follow();
  expect([shown().at(-1), read]).toEqual([2000, 100]);
  await transcript.page(-1);
  const place = shown();
  grow(1000);
  await transcript.catchUp();
  expect(shown()).toEqual(place);

  for (const [direction, goal] of [
    [-1, 1],
    [1, 3000],
  ] as const) {
    for (let before = shown(); !before.includes(goal); before = shown()) {
      await transcript.page(direction);
      expect(shown()).toContain(direction < 0 ? before[0] : before.at(-1));
      expect(shown()).not.toEqual(before);
    }
  }
  expect(read).toBeGreaterThan(4000);
  expect(transcript.scrolled).toBe(false);
});

test("the editor moves by characters, words and lines, and keeps unsent text while the history is browsed", () => {
  const editor = new Editor(["older"]);
  const press = (...keys: string[]) => keys.map((key) => editor.press(key));
  editor.insert("one two\nthree 👩‍👩‍👧");
  press("backspace", "up", "ctrl+w", "end", "delete");
  expect(editor.text).toBe("one othree ");
  press("up");
  expect(editor.text).toBe("older");
  press("down");
  expect(() => editor.insert("x".repeat(LIMITS.briefChars))).toThrow("at most");
  expect(editor.text).toBe("one othree ");
});
