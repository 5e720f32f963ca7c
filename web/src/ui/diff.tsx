import { structuredPatch } from "diff";
import { type ReactNode, useMemo } from "react";
import { Scroller } from "./code.tsx";
import { useMore } from "./use-more.tsx";

/** Past this many changed lines, the old text and the new are shown whole. */
const MOST_EDITS = 1000;
const LOOKS: Record<string, string> = { "+": "added", "-": "removed", "⋯": "gap" };

export function Diff({ before, after }: { before: string; after: string }): ReactNode {
  const [lines, more] = useMore(
    useMemo(() => linesOf(before, after), [before, after]),
    60,
  );
  return (
    <Scroller className="code diff">
      {lines.map((line, index) => (
        <div key={index} className={LOOKS[line.charAt(0)]}>
          <span>{line.charAt(0)}</span>
          {line.slice(1)}
        </div>
      ))}
      {more}
    </Scroller>
  );
}

function linesOf(before: string, after: string): string[] {
  const [old, next] = [before, after].map((text) => (text ? text.replace(/\n?$/, "\n") : "")) as [string, string];
  const patch = structuredPatch("", "", old, next, "", "", { context: 3, maxEditLength: MOST_EDITS });
  if (patch) return patch.hunks.flatMap(({ lines }, index) => (index ? ["⋯", ...lines] : lines));
  const whole = (sign: string, text: string): string[] =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => sign + line);
  return [...whole("-", old), ...whole("+", next)];
}
