export type { Answer } from "./core/approvals.ts";
export type { Command } from "./core/commands.ts";
export type { Budget } from "./core/config.ts";
export type { EventOf, RunStatus, StoredEvent } from "./core/events.ts";
export type { ConfirmationInheritance, Role } from "./core/role.ts";
export { UsageError } from "./core/usage-error.ts";
export type { ApprovalView, PostView, RunView, SessionView, TaskView, UsageView } from "./core/views.ts";
export type { LanguageModel } from "./models/models.ts";
export type { Confirm, LiveEvent } from "./runtime/host.ts";
export { Agent, type AgentOptions } from "./sdk/agent.ts";
export type { Board, BoardResult, BoardTask } from "./sdk/board.ts";
export type {
  AgentStepSpec,
  BudgetedOutcomes,
  CallOptions,
  PipelineStage,
  StepOutcome,
  SubagentTask,
  TaskOptions,
  ToolResult,
} from "./sdk/delegation.ts";
export type { PermissionOptions, SessionOptions, StoreOptions } from "./sdk/options.ts";
export type { BoardReport, UsageReport } from "./sdk/reports.ts";
export type { ResumeOptions, RunResult, RunSummary, SendOptions, Spending, StreamEvent } from "./sdk/result.ts";
export type { Infer, JsonSchema, Schema } from "./sdk/schemas.ts";
export type { Session } from "./sdk/session.ts";
export { type SessionSummary, Sessions } from "./sdk/sessions.ts";
export type { Setup } from "./sdk/setup.ts";
export { Team, TeamMode, type TeamOptions, type TeamRunOptions } from "./sdk/team.ts";
export { type ToolOptions, tool } from "./sdk/tool.ts";
export type { WorkerAgent } from "./sdk/worker-agent.ts";
export type { Tool } from "./tools/tool.ts";
