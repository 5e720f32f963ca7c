import {
  Circle,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CirclePause,
  CircleSlash,
  CircleX,
  Hand,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Session, Task } from "../api/shapes.ts";

type Status = Session["status"] | Task["status"];

/** Each status has a shape as well as a colour. */
export const STATUSES: Record<Status, { label: string; tone: string; icon: LucideIcon }> = {
  queued: { label: "Queued", tone: "neutral", icon: CircleDashed },
  running: { label: "Running", tone: "active", icon: CircleDot },
  awaiting_human: { label: "Needs approval", tone: "attention", icon: Hand },
  paused: { label: "Paused", tone: "attention", icon: CirclePause },
  completed: { label: "Completed", tone: "good", icon: CircleCheck },
  incomplete: { label: "Incomplete", tone: "attention", icon: CircleAlert },
  failed: { label: "Failed", tone: "bad", icon: CircleX },
  cancelled: { label: "Cancelled", tone: "neutral", icon: CircleSlash },
  open: { label: "Open", tone: "neutral", icon: Circle },
  claimed: { label: "Claimed", tone: "active", icon: CircleDot },
  blocked: { label: "Blocked", tone: "bad", icon: CircleAlert },
  done: { label: "Done", tone: "good", icon: CircleCheck },
  dropped: { label: "Dropped", tone: "neutral", icon: CircleSlash },
};

export function StatusIcon({ status }: { status: Status }): ReactNode {
  const { tone, icon: Icon } = STATUSES[status];
  return <Icon className={`toned ${tone}`} />;
}

export function StatusBadge({ status }: { status: Status }): ReactNode {
  return (
    <span className={`badge ${STATUSES[status].tone}`}>
      <StatusIcon status={status} />
      {STATUSES[status].label}
    </span>
  );
}
