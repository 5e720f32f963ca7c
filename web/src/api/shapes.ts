// The console's only view of the server's code: types, so that none of it is bundled.
export type { ToolCall, ToolResult } from "../../../src/core/messages.ts";
export type { Key, KeyRole, Me, NewKey, Vault } from "../../../src/server/schemas/access.ts";
export type { Agent } from "../../../src/server/schemas/agents.ts";
export type {
  Approval,
  Board,
  Deliverable,
  Member,
  Post,
  Preview,
  Task,
  Usage,
  UsageReport,
} from "../../../src/server/schemas/board.ts";
export type { Budget, ErrorBody, Page } from "../../../src/server/schemas/common.ts";
export type { Environment } from "../../../src/server/schemas/environments.ts";
export type {
  Acknowledged,
  AnswerInput,
  Session,
  SessionAccepted,
  SessionEvent,
  SessionInput,
  StreamedEvent,
} from "../../../src/server/schemas/sessions.ts";
