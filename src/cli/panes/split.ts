import type { Pane } from "./tmux.ts";

const LEAST_WIDTH = 39;
const LEAST_HEIGHT = 8;
/** What the main view keeps of a wide window, and what a pane must keep to be split into columns. */
const MAIN_WIDTH = 80;
const COLUMN_WIDTH = 50;

/**
 * The arguments of `split-window` for one more pane, or nothing if none fits. The first takes the right of the main
 * pane, and each later one halves the largest teammate's, so the user's other panes are left alone.
 */
export function nextSplit(main: Pane, teammates: Pane[]): string[] | undefined {
  if (!teammates.length) {
    const width = Math.max(Math.floor((main.width - 1) / 2), main.width - 1 - MAIN_WIDTH);
    return width >= LEAST_WIDTH && main.height >= LEAST_HEIGHT ? ["-h", "-l", `${width}`, "-t", main.id] : undefined;
  }
  for (const { id, width, height } of teammates.toSorted((a, b) => b.width * b.height - a.width * a.height)) {
    const [intoRows, intoColumns] = [height > 2 * LEAST_HEIGHT, width > 2 * COLUMN_WIDTH];
    if (intoColumns && (!intoRows || width > 4 * height)) return ["-h", "-t", id];
    if (intoRows) return ["-v", "-t", id];
  }
  return undefined;
}
