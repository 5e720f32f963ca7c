import { z } from "@hono/zod-openapi";
import { Budget, id, time } from "./common.ts";

const texts = z.array(z.string());

export const Member = z
  .object({
    id,
    session_id: id,
    name: z.string(),
    leader: z.boolean(),
    state: z.enum(["running", "queued", "waiting", "idle", "finished", "stopped", "failed"]),
    reason: z.string().optional(),
    kind: z.enum(["root", "copy", "named", "job"]),
    agent: z.string(),
    parent_session_id: id.nullable(),
    board_id: id.optional(),
    task_id: id.optional(),
    job: z.object({ key: z.string(), description: z.string(), output: z.string().optional() }).optional(),
    created_at: time,
    last_activity_at: time,
  })
  .openapi("Member");
export type Member = z.infer<typeof Member>;

export const Task = z
  .object({
    id,
    task_id: id,
    seq: z.int(),
    label: z.string(),
    kind: z.enum(["task", "explore", "review"]),
    title: z.string(),
    body: z.string(),
    status: z.enum(["open", "claimed", "blocked", "done", "dropped"]),
    owner_session_id: id.optional(),
    claim_generation: z.int(),
    blocked_on: z.array(id).optional(),
    artifacts: texts.optional(),
    check: z.string().optional(),
    assignee_session_id: id.optional(),
    agent: z.string().optional(),
    outcome: z
      .object({ summary: z.string(), confidence: z.enum(["low", "medium", "high"]), artifacts: texts })
      .optional(),
    notes: z.array(z.object({ at: time, by: z.string(), text: z.string() })),
    claims: z.array(z.object({ session_id: id, from: time, to: time.optional() })),
    board_id: id,
    created_by: z.string(),
    created_at: time,
    updated_at: time,
  })
  .openapi("Task");
export type Task = z.infer<typeof Task>;

export const Post = z
  .object({
    id,
    post_id: id,
    kind: z.enum(["notice", "recommendation", "decision"]),
    text: z.string(),
    task_ids: z.array(id),
    board_id: id,
    created_by: z.string(),
    created_at: time,
  })
  .openapi("Post");
export type Post = z.infer<typeof Post>;

export const Board = z
  .object({ as_of: time, members: z.array(Member), tasks: z.array(Task), posts: z.array(Post) })
  .openapi("Board");
export type Board = z.infer<typeof Board>;

export const Approval = z
  .object({
    id,
    approval_id: id,
    session_id: id,
    name: z.string(),
    what: z.string(),
    rules: texts.describe("What a yes with scope run adds to the session's rules. Empty: it can only be allowed once."),
    wider: texts.optional(),
    plan: z.string().optional(),
    status: z.string().describe("pending until it is settled, as by allowed or denied."),
    reason: z.string().optional(),
    required_role: z.enum(["developer", "admin"]).describe("Who can allow it. Whoever can steer can deny it."),
    created_at: time,
  })
  .openapi("Approval");
export type Approval = z.infer<typeof Approval>;

export const Usage = z
  .object({
    calls: z.int(),
    input_tokens: z.int(),
    output_tokens: z.int(),
    cache_read_tokens: z.int(),
    cache_write_tokens: z.int(),
    cost_usd: z.number().nullable().describe("null when the price of any call is unknown."),
    known_cost_usd: z.number(),
  })
  .openapi("Usage");
export type Usage = z.infer<typeof Usage>;

export const UsageReport = z
  .object({
    total: Usage,
    budget: Budget,
    sessions: z.array(z.object({ session_id: id, name: z.string(), ...Usage.shape })),
    tasks: z.array(z.object({ task_id: id, label: z.string(), title: z.string(), ...Usage.shape })),
    models: z.array(z.object({ model: z.string(), ...Usage.shape })),
  })
  .openapi("UsageReport");
export type UsageReport = z.infer<typeof UsageReport>;

export const Deliverable = z
  .object({
    id: z.string(),
    path: z.string().describe("From the workspace's root."),
    size: z.int(),
    modified_at: time,
    session_id: id.optional(),
    author: z.string().optional(),
    task_id: id.optional(),
    download_path: z.string(),
  })
  .openapi("Deliverable");
export type Deliverable = z.infer<typeof Deliverable>;

export const Preview = z
  .discriminatedUnion("kind", [
    z.object({ kind: z.literal("text"), text: z.string(), truncated: z.boolean() }),
    z.object({ kind: z.literal("image"), data_url: z.string() }),
    z.object({ kind: z.literal("binary") }),
  ])
  .openapi("Preview");
export type Preview = z.infer<typeof Preview>;
