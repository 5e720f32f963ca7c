import { z } from "@hono/zod-openapi";
import { MAX_TEAM_SIZE } from "../../core/config.ts";
import type { StoredEvent } from "../../core/events.ts";
import { LIMITS } from "../../core/limits.ts";
import { PROTECTED_NAMES } from "../../permissions/places.ts";
import type { ProgressEvent } from "../dispatcher.ts";
import { Usage } from "./board.ts";
import { Budget, count, id, mapOf, PageQuery, plain, position, TeamMode, time } from "./common.ts";

const message = z.string().max(LIMITS.briefChars).regex(/\S/, "is empty");

const InputFile = z
  .strictObject({
    path: plain(1024)
      .overwrite((path) => path.replace(/^\/workspace\//, ""))
      .refine(isOrdinaryPath, `must be a path inside the workspace, without .. or ${PROTECTED_NAMES.join(", ")}`),
    content: z.string(),
    encoding: z.enum(["utf8", "base64"]).default("utf8"),
  })
  .refine(({ content, encoding }) => encoding === "utf8" || isBase64(content), {
    path: ["content"],
    error: "is not base64",
  });
export type InputFile = z.output<typeof InputFile>;

export const SessionInput = z
  .strictObject({
    agent_id: id,
    agent_version: count.optional(),
    environment_id: id,
    environment_version: count.optional(),
    message,
    team: z
      .strictObject({ mode: TeamMode, size: count.max(MAX_TEAM_SIZE) })
      .partial()
      .default({}),
    budget: Budget.default({}),
    vault_ids: z.array(id).max(20).optional().describe("Default: the agent's. [] grants none."),
    files: z.array(InputFile).max(1000, { abort: true }).superRefine(refuseClashes).default([]),
    metadata: mapOf(plain(64), plain(2000), 32).default({}),
  })
  .openapi("SessionInput");
export type SessionInput = z.input<typeof SessionInput>;
export type SessionRequest = z.output<typeof SessionInput>;

export const SessionPath = z.object({ id: id.describe("The id of any session in the tree.") });

export const SessionAccepted = z.object({ session_id: id, status_path: z.string() }).openapi("SessionAccepted");
export type SessionAccepted = z.infer<typeof SessionAccepted>;

export const Status = z.enum([
  "queued",
  "running",
  "awaiting_human",
  "paused",
  "completed",
  "incomplete",
  "failed",
  "cancelled",
]);

const Frozen = z.object({ id, version: count, name: z.string() }).nullable();

export const Session = z
  .object({
    id,
    session_id: id,
    title: z.string(),
    status: Status,
    reason: z.string().nullable(),
    output: z.string().describe("The leader's latest answer. Lists hold only its start."),
    local: z.boolean().describe("The command line started it, so it has no agent or environment."),
    agent: Frozen,
    environment: Frozen,
    model: z.string(),
    team: z.object({ mode: TeamMode, size: count }),
    budget: Budget,
    usage: Usage,
    vault_ids: z.array(id),
    metadata: z.record(z.string(), z.string()),
    problems: z.array(z.string()),
    pending_approvals: z.int(),
    can_steer: z.boolean().describe("Whether the key that asks can message, stop, cancel, resume and delete it."),
    created_by: id.nullable(),
    created_at: time,
    updated_at: time,
  })
  .openapi("Session");
export type Session = z.infer<typeof Session>;

export const MessageInput = z
  .strictObject({ message, to: plain(200).optional().describe("A member's name or id. Default: the leader.") })
  .openapi("MessageInput");
export type MessageInput = z.infer<typeof MessageInput>;

export const AnswerInput = z
  .strictObject({
    allow: z.boolean(),
    scope: z.enum(["once", "run"]).default("once"),
    wider: z.boolean().optional(),
    reason: z.string().max(LIMITS.textChars).optional(),
  })
  .openapi("AnswerInput");
export type AnswerInput = z.input<typeof AnswerInput>;

export const ResumeInput = z.strictObject({ budget: Budget.optional() }).openapi("ResumeInput");
export type ResumeInput = z.infer<typeof ResumeInput>;

export const Acknowledged = z.object({ message: z.string() }).openapi("Acknowledged");
export type Acknowledged = z.infer<typeof Acknowledged>;

export const EventFilter = z.object({
  after_event_id: position.optional(),
  member: id.optional().describe("Only this member's own events."),
  filter: z.enum(["team"]).optional().describe("team: board changes and mail."),
  types: z
    .string()
    .regex(/^[a-z.]{1,40}(,[a-z.]{1,40}){0,49}$/, "must be event types with commas between")
    .optional(),
});
export type EventFilter = z.infer<typeof EventFilter>;

export const EventQuery = z.object({
  ...PageQuery.shape,
  ...EventFilter.shape,
  order: z.enum(["asc", "desc"]).default("asc").describe("desc starts at the newest and pages backwards."),
});

/** An event of the journal. Its `id` is its `seq`, as text. */
export type SessionEvent = StoredEvent & { id: string };

/** What an event stream carries. */
export type StreamedEvent = SessionEvent | ProgressEvent;

export const SessionEvent = z
  .looseObject({ id: z.string(), seq: z.int(), at: time, type: z.string(), session: id.optional() })
  .openapi("Event") as z.ZodType<Pick<SessionEvent, "id" | "seq" | "at"> & { type: string }>;

/** `Buffer.from` would stop at the first padding, and drop the rest without a word. */
function isBase64(text: string): boolean {
  try {
    atob(text);
    return true;
  } catch {
    return false;
  }
}

function refuseClashes(files: InputFile[], context: z.RefinementCtx): void {
  const folders = files.map(({ path }) => `${path}/`);
  const at = folders.findIndex((one, own) => folders.some((other, index) => index !== own && one.startsWith(other)));
  if (at >= 0) context.addIssue({ code: "custom", path: [at, "path"], message: "is, or lies in, another file's path" });
}

function isOrdinaryPath(path: string): boolean {
  const forbidden = ["", ".", "..", ...PROTECTED_NAMES];
  return path.split("/").every((part) => !forbidden.includes(part.toLowerCase()) && Buffer.byteLength(part) < 256);
}
