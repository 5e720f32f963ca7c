import { ChevronRight, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

/** The list holds this, since a row is unmounted when it scrolls out of view. */
export interface Toggle {
  toggled: boolean;
  onToggle(): void;
}

interface FoldProps extends Toggle {
  icon: LucideIcon;
  title: string;
  subject?: string;
  aside?: ReactNode;
  /** Stands in for the details while it is closed. */
  outcome?: string;
  startsOpen?: boolean;
  children: ReactNode;
}

/** One line that opens to its details. */
export function Fold({
  icon: Icon,
  title,
  subject,
  aside,
  outcome,
  startsOpen = false,
  toggled,
  onToggle,
  children,
}: FoldProps): ReactNode {
  const open = startsOpen !== toggled;
  return (
    <div className="fold">
      <button type="button" aria-expanded={open} onClick={onToggle}>
        <Icon />
        <b>{title}</b>
        <span className="clipped">{subject?.slice(0, 300)}</span>
        {aside}
        <ChevronRight className="chevron" />
      </button>
      {open ? (
        <div className="fold-body card framed">{children}</div>
      ) : (
        outcome && <small className="outcome clipped mono">{outcome.slice(0, 300)}</small>
      )}
    </div>
  );
}
