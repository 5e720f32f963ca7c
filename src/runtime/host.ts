import type { ZodType } from "zod";
import type { Answer } from "../core/approvals.ts";
import type { SessionId, StoredEvent } from "../core/events.ts";
import type { ApprovalView } from "../core/views.ts";
import type { Definitions } from "../definitions/definitions.ts";
import type { Settings } from "../definitions/settings.ts";
import type { Progress } from "../models/model.ts";
import type { LanguageModel } from "../models/models.ts";
import type { Tool } from "../tools/tool.ts";
import type { Network } from "../tools/web/http-client.ts";

/** A stored event, once it is committed, or a piece of a reply that is still streaming. */
export type LiveEvent = StoredEvent | { type: "model.progress"; session: SessionId; progress: Progress };

/** Asks a person. `signal` aborts when the question has been settled another way. */
export type Confirm = (request: ApprovalView, signal: AbortSignal) => Answer | boolean | Promise<Answer | boolean>;

/** What the program that runs a tree gives it. None of this is journalled. */
export interface Host {
  definitions: Definitions;
  settings: Settings;
  env: Record<string, string | undefined>;
  /** `$TEAMLOOM_HOME`. */
  stateHome: string;
  userHome: string;
  /** With nobody to ask, a request is denied at once, or waits in the journal for an answer. */
  approvals: Confirm | "deny" | "wait";
  observe(event: LiveEvent): void;
  /** Variables for commands. If given, they are also all that an MCP server's `${VAR}` can name. */
  variables?: Record<string, string>;
  /** Like `variables`, but redacted from every event. */
  secrets?: Record<string, string>;
  /** Which private hosts the web tools and HTTP MCP servers may reach, instead of those that allow rules name. */
  network?: Network;
  /** The machine is not the user's, so without a sandbox even a command that only reads must ask. */
  hosted?: boolean;
  /** `false` takes no snapshots. */
  undoable?: boolean;
  /** If given, no other provider is called. */
  providers?: string[];
  models?: ReadonlyMap<string, LanguageModel>;
  /** The program's own tools, by role. */
  tools?: ReadonlyMap<string, Tool[]>;
  /** The zod schemas behind output schemas, by their JSON, since JSON Schema cannot say all that they check. */
  schemas?: ReadonlyMap<string, ZodType>;
}
