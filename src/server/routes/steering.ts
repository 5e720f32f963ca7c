import { setTimeout as sleep } from "node:timers/promises";
import { z } from "@hono/zod-openapi";
import type { Command } from "../../core/commands.ts";
import { AlreadyRunning } from "../../runtime/runtime.ts";
import type { Api } from "../api.ts";
import { ApiError, missing } from "../api-error.ts";
import { type Caller, hasRole } from "../keys.ts";
import { SERVER_LIMITS } from "../limits.ts";
import { type Route, route } from "../route.ts";
import { type Budget, id, plain } from "../schemas/common.ts";
import { Acknowledged, AnswerInput, MessageInput, ResumeInput, SessionPath } from "../schemas/sessions.ts";
import { redactText } from "../secret-filter.ts";
import { reopen, runBudgetOf } from "../session-options.ts";
import { approvalOf, runOf, type ServedTree, treeOf, whyNotSteer } from "../trees.ts";
import { removeWorkspace } from "../workspaces.ts";

/** How often to look whether a run that has ended has let go of its tree. */
const RELEASE_POLL_MS = 50;

const steering = { method: "post", role: "developer", params: SessionPath, response: Acknowledged } as const;
const MemberPath = z.object({ ...SessionPath.shape, member: plain(200).describe("A member's name or id.") });

export const STEERING_ROUTES: Route[] = [
  route(
    {
      ...steering,
      id: "sendMessage",
      summary: "Send a message to the leader or any member",
      path: "/sessions/{id}/events",
      body: MessageInput,
      bodyBytes: SERVER_LIMITS.launchBytes,
    },
    async ({ api, caller, params, body }) => {
      const tree = await steered(api, caller, params.id);
      const to = body.to ?? params.id;
      const done = await command(
        api,
        tree,
        { type: "message", to, text: await redacted(api, tree, body.message) },
        body.to && "to",
      );
      await wake(api, tree);
      return done;
    },
  ),
  route(
    {
      ...steering,
      id: "answerApproval",
      summary: "Allow or deny a request",
      path: "/sessions/{id}/approvals/{approval_id}",
      params: z.object({ ...SessionPath.shape, approval_id: id }),
      body: AnswerInput,
    },
    async ({ api, caller, params, body }) => {
      const tree = await steered(api, caller, params.id);
      const { approval } = await api.sessions.views(tree.id, "approval");
      const asked =
        approval.find((one) => one.approval_id === params.approval_id) ?? missing(`approval ${params.approval_id}`);
      if (body.allow && !hasRole(caller, approvalOf(asked).required_role))
        throw new ApiError(
          "forbidden",
          "This request reaches outside the sandbox, so allowing it needs the admin role.",
        );
      const reason = body.reason && (await redacted(api, tree, body.reason));
      return unblock(api, tree, { ...body, type: "answer", approval: asked.approval_id, reason });
    },
  ),
  route(
    {
      ...steering,
      id: "stopMember",
      summary: "Stop a member, or with * every teammate",
      path: "/sessions/{id}/members/{member}/stop",
      params: MemberPath,
    },
    async ({ api, caller, params: { id, member } }) =>
      unblock(api, await steered(api, caller, id), { type: "stop", member }),
  ),
  route(
    {
      ...steering,
      id: "interruptMember",
      summary: "Cut a member's step short, until its next message",
      path: "/sessions/{id}/members/{member}/interrupt",
      params: MemberPath,
    },
    async ({ api, caller, params: { id, member } }) =>
      command(api, await steered(api, caller, id), { type: "interrupt", member }),
  ),
  route(
    { ...steering, id: "cancelSession", summary: "Cancel the run", path: "/sessions/{id}/cancel" },
    async ({ api, caller, params }) => command(api, await steered(api, caller, params.id), { type: "cancel" }),
  ),
  route(
    {
      ...steering,
      id: "resumeSession",
      summary: "Go on from where the run stopped",
      path: "/sessions/{id}/resume",
      body: ResumeInput,
    },
    async ({ api, caller, params, body }) => {
      const tree = await steered(api, caller, params.id);
      const { status } = await runOf(api, tree.id);
      if (status === "completed") throw new ApiError("conflict", "The run is completed. Send a message to go on.");
      if (!(await wake(api, tree, body.budget))) throw new ApiError("conflict", "The session is already running.");
      return { message: "Queued." };
    },
  ),
  route(
    {
      id: "deleteSession",
      summary: "Delete a session that is not running, and its workspace",
      method: "delete",
      path: "/sessions/{id}",
      role: "developer",
      params: SessionPath,
    },
    async ({ api, caller, params }) => {
      const tree = await steered(api, caller, params.id);
      const plan = await api.launches.planOf(tree.id);
      if (!(await onceReleased(api, tree, () => api.sessions.delete(tree.id))))
        throw new ApiError("conflict", "The session is running. Cancel it first.");
      if (plan && tree.cwd) await removeWorkspace(api, plan.environment, tree.cwd);
    },
  ),
];

async function steered(api: Api, caller: Caller, session: string): Promise<ServedTree> {
  const tree = await treeOf(api, session);
  const refusal = await whyNotSteer(api, caller, tree);
  if (refusal) throw new ApiError("forbidden", refusal);
  return tree;
}

/** A tree that is not running has nobody to redact for it, and a command is stored as it is sent. */
async function redacted({ vaults }: Api, { launch }: ServedTree, text: string): Promise<string> {
  return redactText(await vaults.secretsOf(launch?.vault_ids ?? []), text);
}

async function command({ sessions }: Api, { id }: ServedTree, given: Command, field?: string): Promise<Acknowledged> {
  const { ok, text } = await sessions.command(id, given);
  if (!ok) throw new ApiError("conflict", text, field);
  return { message: text };
}

/** For a command that may be what a run has stopped to wait for. */
async function unblock(api: Api, tree: ServedTree, given: Command): Promise<Acknowledged> {
  const done = await command(api, tree, given);
  if ((await runOf(api, tree.id)).status === "awaiting_human") await wake(api, tree);
  return done;
}

/** Queues a tree, unless it is at work. */
async function wake(api: Api, tree: ServedTree, budget?: Budget): Promise<boolean> {
  const queued = await onceReleased(api, tree, async () => {
    const session = await reopen(api, tree.id, { budget: runBudgetOf(budget) });
    await session.enqueue().finally(() => session.close());
  });
  if (queued) await api.dispatcher.enqueue(tree.id);
  return queued;
}

/** Does work that needs a tree's lease. Says no if the tree is at work, and waits for a run that is only tidying up. */
async function onceReleased(api: Api, { id }: ServedTree, work: () => Promise<void>): Promise<boolean> {
  for (; ; await sleep(RELEASE_POLL_MS)) {
    const { live, status } = await api.sessions.find(id);
    if (live && (status === "running" || status === "queued")) return false;
    try {
      await work();
      return true;
    } catch (error) {
      if (!(error instanceof AlreadyRunning)) throw error;
    }
  }
}
