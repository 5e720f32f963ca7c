import type { ReactNode } from "react";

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
      <pre>{text}</pre>
    </Scroller>
  );
}
