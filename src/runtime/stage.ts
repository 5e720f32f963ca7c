import type { Event } from "../core/events.ts";
import type { Session, TreeState } from "../core/state.ts";
import type { Host } from "./host.ts";
import type { Kit, Kits } from "./kits.ts";
import type { OwnedTree } from "./owned-tree.ts";
import type { Workplace } from "./workplace.ts";

/** What all the sessions of a run share. */
export interface Stage {
  tree: OwnedTree;
  host: Host;
  kits: Kits;
  /** Absent for a tree without a folder. */
  workplace: Workplace | undefined;
  /** Model calls that have started and are not charged yet. */
  underWay: number;
  /** Tells the user something, once for the tree. */
  report(message: string): void;
}

/** One session, for as long as it holds its slot. */
export interface Actor {
  stage: Stage;
  state: TreeState;
  session: Session;
  kit: Kit;
  /** Aborts at the moment the session loses its slot. */
  signal: AbortSignal;
  /** Throws once the slot is lost, so that a loop which was cut short can record nothing late. */
  append(events: readonly Event[]): void;
  /** Shows that the session is not stalled, now or for `ms` to come. */
  alive(ms?: number): void;
}

/** The session cannot go on for now. The run pauses when the others have come to rest too. */
export class Pause extends Error {
  override readonly name = "Pause";
}

/** No session can go on until the user has put something right. */
export class RunFailure extends Error {
  override readonly name = "RunFailure";
}
