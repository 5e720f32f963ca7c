import { styled } from "../terminal.ts";
import { bold, dim, type Line, wrap } from "./lines.ts";

const INLINE = /(`[^`\n]{1,500}`|\*\*[^*\n]{1,500}\*\*)/;

/** Headings, lists, quotes, code and bold. Whatever else Markdown has reads well enough as it is written. */
export function markdown(text: string, width: number, margin = "  "): Line[] {
  let fenced = false;
  return text
    .trim()
    .split(/\r?\n/)
    .flatMap((line): Line[] => {
      if (/^\s*```[^`]*$/.test(line)) {
        fenced = !fenced;
        return [];
      }
      if (fenced) return wrap([styled("cyan", line)], width, `${margin}  `);
      const [, mark = "", rest = line] = /^(#{1,6}|>| {0,12}(?:[-*+]|\d{1,3}[.)])) (.*)/s.exec(line) ?? [];
      if (mark.startsWith("#")) return wrap([bold(rest)], width, margin);
      if (mark === ">") return wrap(inline(rest), width, dim(`${margin}> `));
      return wrap(inline(rest), width, margin + (mark && `${mark.replace(/[-*+]/, "•")} `));
    });
}

function inline(text: string): Line {
  return text.split(INLINE).map((part, index) => {
    if (index % 2 === 0) return part;
    return part.startsWith("`") ? styled("cyan", part.slice(1, -1)) : bold(part.slice(2, -2));
  });
}
