import { createHash } from "node:crypto";
import { z } from "@hono/zod-openapi";
import type { SessionView } from "../../core/views.ts";
import { boardReport } from "../../sdk/reports.ts";
import { type Api, BASE_PATH } from "../api.ts";
import { ApiError } from "../api-error.ts";
import type { Caller } from "../keys.ts";
import { launch } from "../launch.ts";
import { ownerlessStatus } from "../launches.ts";
import { SERVER_LIMITS } from "../limits.ts";
import { mapPage, pageWithin } from "../paging.ts";
import { type Route, route } from "../route.ts";
import { Approval, Board, Member, UsageReport } from "../schemas/board.ts";
import { PageQuery, pageOf } from "../schemas/common.ts";
import { Session, SessionAccepted, SessionInput, SessionPath, Status } from "../schemas/sessions.ts";
import { shownBudgetOf } from "../session-options.ts";
import { approvalOf, runOf, type ServedTree, treeOf, whyNotSteer } from "../trees.ts";

const LISTED_OUTPUT_CHARS = 500;

const reading = { method: "get", role: "user", params: SessionPath } as const;

export const SESSION_ROUTES: Route[] = [
  route(
    {
      id: "createSession",
      summary: "Start a session",
      method: "post",
      path: "/sessions",
      role: "developer",
      headers: z.object({
        "Idempotency-Key": z
          .string()
          .regex(/^[ -~]{1,256}$/, "must be 1 to 256 ASCII characters")
          .optional(),
      }),
      body: SessionInput,
      bodyBytes: SERVER_LIMITS.launchBytes,
      status: 202,
      response: SessionAccepted,
    },
    async ({ api, caller, body, rawBody, context: { req } }) => {
      const requestHash = createHash("sha256").update(rawBody).digest("hex");
      const id = await launch(api, caller, body, { key: req.header("idempotency-key"), requestHash });
      return { session_id: id, status_path: `${BASE_PATH}/sessions/${id}` };
    },
  ),
  route(
    {
      id: "listSessions",
      summary: "List sessions, newest first",
      method: "get",
      path: "/sessions",
      role: "user",
      query: z.object({ ...PageQuery.shape, status: Status.optional() }),
      response: pageOf(Session),
    },
    async ({ api, caller, query }) => {
      const page = await mapPage(await api.launches.list(query), async ({ id }) => {
        try {
          const session = await sessionOf(api, caller, await treeOf(api, id));
          return [{ ...session, output: session.output.slice(0, LISTED_OUTPUT_CHARS) }];
        } catch (error) {
          // One that was deleted meanwhile is left out.
          if (await api.store.catalogue.tree(id)) throw error;
          return [];
        }
      });
      return { ...page, data: page.data.flat() };
    },
  ),
  route(
    { ...reading, id: "getSession", summary: "Read a session", path: "/sessions/{id}", response: Session },
    async ({ api, caller, params }) => sessionOf(api, caller, await treeOf(api, params.id)),
  ),
  route(
    { ...reading, id: "getBoard", summary: "Read the board", path: "/sessions/{id}/board", response: Board },
    async ({ api, params }) => {
      const { id } = await treeOf(api, params.id);
      const views = await api.sessions.views(id, "run", "session", "task", "post");
      if (views.run[0]?.config.team.mode === "off")
        throw new ApiError("not_found", "This session has no board: its team.mode is off.");
      const { as_of, members, tasks, posts } = boardReport(id, views);
      return {
        as_of,
        members: members.map(memberOf),
        tasks: tasks.map((task) => ({ id: task.task_id, ...task })),
        posts: posts.map((post) => ({ id: post.post_id, ...post })),
      };
    },
  ),
  route(
    {
      ...reading,
      id: "listMembers",
      summary: "List every session of the tree",
      path: "/sessions/{id}/members",
      query: PageQuery,
      response: pageOf(Member),
    },
    async ({ api, params, query }) => {
      const { session } = await api.sessions.views((await treeOf(api, params.id)).id, "session");
      return pageWithin(session.map(memberOf), query);
    },
  ),
  route(
    {
      ...reading,
      id: "listApprovals",
      summary: "List requests for approval",
      path: "/sessions/{id}/approvals",
      query: z.object({ ...PageQuery.shape, status: z.enum(["pending", "allowed", "denied", "withdrawn"]).optional() }),
      response: pageOf(Approval),
    },
    async ({ api, params, query }) => {
      const { approval } = await api.sessions.views((await treeOf(api, params.id)).id, "approval");
      return pageWithin(approval.map(approvalOf), query, ({ status }) => status === (query.status ?? status));
    },
  ),
  route(
    {
      ...reading,
      id: "getUsage",
      summary: "Read what was spent, by member, task and model",
      path: "/sessions/{id}/usage",
      response: UsageReport,
    },
    async ({ api, params }) => {
      const { id } = await treeOf(api, params.id);
      return { ...(await api.sessions.usage(id)), budget: shownBudgetOf((await runOf(api, id)).config.budget) };
    },
  ),
];

function memberOf(view: SessionView): Member {
  return { id: view.session_id, ...view };
}

async function sessionOf(api: Api, caller: Caller, tree: ServedTree): Promise<Session> {
  const { id, launch: started } = tree;
  const [run, { approval }] = await Promise.all([api.sessions.read(id), api.sessions.views(id, "approval")]);
  const { title, output, config, usage, problems, created_at, updated_at } = run;
  const { agent = null, environment = null, vault_ids = [], metadata = {}, created_by = null } = started ?? {};
  const ownerless = run.status === "paused" && (await runOf(api, id)).status === "running";
  return {
    id,
    session_id: id,
    title,
    status: ownerless ? ownerlessStatus(started !== undefined) : run.status,
    reason: run.reason,
    output,
    local: !started,
    agent,
    environment,
    model: config.model,
    team: config.team,
    budget: shownBudgetOf(config.budget),
    usage,
    vault_ids,
    metadata,
    problems,
    pending_approvals: approval.filter(({ status }) => status === "pending").length,
    // Only the program whose functions it uses can run it again.
    can_steer: (run.live || !config.needsHost) && !(await whyNotSteer(api, caller, tree)),
    created_by,
    created_at,
    updated_at,
  };
}
