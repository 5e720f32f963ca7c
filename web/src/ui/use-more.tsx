import { type ReactNode, useState } from "react";

/** The start of a list that can be long, and a button for more of it. */
export function useMore<Item>(items: Item[], step: number): [Item[], ReactNode] {
  const [limit, setLimit] = useState(step);
  const left = items.length - limit;
  return [
    items.slice(0, limit),
    left > 0 && (
      <button type="button" className="button quiet more" onClick={() => setLimit(limit * 4)}>
        Show more ({left})
      </button>
    ),
  ];
}
