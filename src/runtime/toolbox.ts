import type { Crew } from "../core/role.ts";
import { isTeammate, type Session, type TreeState, teamOf } from "../core/state.ts";
import { bash } from "../tools/bash.ts";
import { edit } from "../tools/edit.ts";
import { glob } from "../tools/glob.ts";
import { grep } from "../tools/grep.ts";
import { read } from "../tools/read.ts";
import type { SkillContext } from "../tools/skill.ts";
import { createTask } from "../tools/team/create-task.ts";
import { delegate } from "../tools/team/delegate.ts";
import { listTasks } from "../tools/team/list-tasks.ts";
import { delegateToMember, routeToMember } from "../tools/team/member-tools.ts";
import { post } from "../tools/team/post.ts";
import { reviewPlan } from "../tools/team/review-plan.ts";
import { sendMessage } from "../tools/team/send-message.ts";
import { shutdownTeammate } from "../tools/team/shutdown-teammate.ts";
import { spawnTeammate } from "../tools/team/spawn-teammate.ts";
import { type PlanContext, submitPlan } from "../tools/team/submit-plan.ts";
import type { Rule } from "../tools/team/team-context.ts";
import { updateTask } from "../tools/team/update-task.ts";
import type { Tool, ToolOutput } from "../tools/tool.ts";
import { type WebFetchContext, webFetch } from "../tools/web-fetch.ts";
import type { WebSearchContext } from "../tools/web-search.ts";
import type { WorkspaceContext } from "../tools/workspace-context.ts";
import { write } from "../tools/write.ts";

/** All that any tool asks for. Each sees only its own part. */
export type FullContext = PlanContext & WorkspaceContext & WebFetchContext & WebSearchContext & SkillContext;

export type AnyTool = Tool<FullContext, ToolOutput | Rule>;

export const WORKSPACE_TOOLS: readonly AnyTool[] = [read, write, edit, glob, grep, bash, webFetch];

const MEMBER: AnyTool[] = [updateTask, listTasks, post, sendMessage];
const LEADER: AnyTool[] = [createTask, ...MEMBER, spawnTeammate, shutdownTeammate, reviewPlan];

const CREW: Record<Crew["mode"], AnyTool[]> = {
  coordinate: [delegateToMember],
  route: [routeToMember],
  collaborate: [],
  tasks: [createTask, updateTask, listTasks],
};

/** The tools that come with a session's place in its tree. */
export function coordinationTools(state: TreeState, session: Session, delegates: boolean): AnyTool[] {
  if (session.crew) return CREW[session.crew.mode];
  const delegation: AnyTool[] = delegates ? [delegate] : [];
  const crew = teamOf(state, session)?.leader.crew;
  // The board holds the other members' answers.
  if (crew) return [...MEMBER.filter((tool) => tool !== listTasks || crew.shareMemberInteractions), ...delegation];
  if (isTeammate(session)) return [...MEMBER, submitPlan, ...delegation];
  return session.kind === "root" && state.config.team.mode !== "off" ? [...LEADER, ...delegation] : delegation;
}
