import type { ReactNode } from "react";
import { inOrder } from "./format.ts";

/** A box that scrolls, which the keyboard must be able to reach. Safari does not see to that by itself. */
export function Scroller({ className, children }: { className: string; children: ReactNode }): ReactNode {
  return (
    <div className={className} tabIndex={0}>
      {children}
    </div>
  );
}

export function Code({ text }: { text: string }): ReactNode {
  return (
    <Scroller className="code">
      <pre>{inOrder(text)}</pre>
    </Scroller>
  );
}
