import type { RunConfig } from "../core/config.ts";
import type { Definitions, Problem } from "../definitions/definitions.ts";
import type { Settings } from "../definitions/settings.ts";

/** How a session's next run will go. */
export interface Setup {
  config: RunConfig;
  /** Where the leader's model came from, such as `from settings`. */
  whyModel: string;
  /** What the user's and the project's files hold that was skipped, and that was left out for want of trust. */
  problems: Problem[];
  untrusted: Problem[];
  definitions: Definitions;
  settings: Settings;
}
