import { z } from "zod";
import type { Outcome } from "../../core/events.ts";
import { LIMITS } from "../../core/limits.ts";
import type { TaskDraft } from "../../core/posting.ts";
import { Refusal } from "../../core/refusal.ts";
import type { Role } from "../../core/role.ts";
import { type Board, boardOf, type Session, type Task, type TreeState } from "../../core/state.ts";
import type { Verdict } from "../../core/verdict.ts";
import type { ToolContext } from "../tool.ts";

/** A decision that the runtime takes at the moment it appends, so that nothing can come between the two. */
export type Rule = () => Verdict;

export interface TeamContext extends ToolContext {
  state: TreeState;
  session: Session;
  /** Names this call for good, across a resume. */
  callKey: string;
  roles: Role[];
  /** The `provider/id` that a model name stands for. Refuses one that cannot be used. */
  usableModel(name: string): Promise<string>;
  /** Artifact paths as paths from the workspace's root. */
  leaseOf(artifacts: string[]): Promise<string[]>;
  /** What a `TaskCreated` hook has against a task. */
  objectionTo(draft: TaskDraft): Promise<string | undefined>;
  /** Takes a task through its check, hooks and merge. */
  submit(task: Task, outcome: Outcome): Promise<Rule>;
  /** Merges the isolated work of a decision's winners. Gives a rule only if that stops the decision. */
  mergeWinners(tasks: Task[]): Promise<Rule | undefined>;
}

export function boardFor({ state, session }: TeamContext): Board {
  const board = boardOf(state, session);
  if (!board) throw new Refusal("You are on no team.");
  return board;
}

export const prose = z.string().refine((text) => text.length <= LIMITS.textChars, {
  error: `longer than ${LIMITS.textChars} characters; put the text in a file and name it`,
});

export const someProse = prose.refine((text) => text.trim() !== "", { error: "must not be empty" });

/** Models that do not need an optional field often send it empty. */
export function optional<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => (value === "" ? undefined : value), schema.optional()).optional();
}

export const label = z.preprocess((value) => (typeof value === "number" ? String(value) : value), z.string());

/** Tasks, in a list or as `T1, T2`. */
export const labels = listOf(label, (text) => {
  const words = text.split(/[\s,]+/).filter(Boolean);
  return words.every((word) => /^[t#]?\d+$/i.test(word)) ? words : [text];
});

/** Artifacts. A glob for all that a folder holds means the folder. */
export const paths = listOf(z.string(), (text) => [text.replace(/(?<=.)\/(\*\*\/\*|\*\*?)$/, "")]);

/** A list, or its only item, without blanks. */
function listOf(item: z.ZodType<string>, read: (text: string) => string[]): z.ZodType<string[]> {
  const itemsOf = (entry: unknown): unknown[] =>
    typeof entry === "string" ? read(entry).filter((text) => text.trim()) : [entry];
  return z.preprocess((value) => [value].flat().flatMap(itemsOf), z.array(item).max(LIMITS.tasks));
}
