import { resolve } from "node:path";
import { errorMessage } from "../core/error-message.ts";
import { UsageError } from "../core/usage-error.ts";
import type { LiveEvent } from "../runtime/host.ts";
import type { AgentOptions } from "../sdk/agent.ts";
import { realFolder } from "../sdk/homes.ts";
import type { SessionOptions } from "../sdk/options.ts";
import type { Sessions } from "../sdk/sessions.ts";
import { askAtPrompt } from "./approval-prompt.ts";
import { EXIT, exitCodeOf } from "./exit.ts";
import { type Interruption, watchForInterruption } from "./interruption.ts";
import { Onlookers } from "./onlookers.ts";
import type { RunFlags } from "./options.ts";
import { printPreamble } from "./preamble.ts";
import { Progress } from "./progress.ts";
import { withSessions } from "./stored-session.ts";
import { printSummary, type RunReport, readEnding, reportOf } from "./summary.ts";
import { stderr, stdout } from "./terminal.ts";

/** What to run. A new session needs `dir` and `message`; a stored one needs only `sessionId`. */
export interface Work {
  dir?: string;
  sessionId?: string;
  message?: string;
  /** What becomes of approvals with no terminal and no `--approvals`. Default: `deny`. */
  unattended?: "deny" | "wait";
  /** These outrank the flags. */
  agent?: AgentOptions;
  options?: SessionOptions;
}

/** Runs a session in this process until it has a status: prints its progress and its result, and sets the exit code. */
export async function conduct(flags: RunFlags, work: Work): Promise<RunReport> {
  const { interrupted, dispose } = watchForInterruption(flags.timeout);
  return withSessions((sessions) => perform(flags, work, sessions, interrupted)).finally(dispose);
}

async function perform(
  flags: RunFlags,
  work: Work,
  sessions: Sessions,
  interrupted: Promise<Interruption>,
): Promise<RunReport> {
  const startedAt = Date.now();
  const { sessionId, message } = work;
  const progress = new Progress(
    sessionId === undefined ? undefined : await sessions.views(sessionId, "session", "task"),
  );
  let begun = false;
  let onlookers: Onlookers | undefined;
  const onEvent = (event: LiveEvent): void => {
    begun = true;
    onlookers?.observe(event);
    if (flags.streamJson) stdout.json(event, { indent: false });
    // The summary says how the run ended.
    const line = event.type === "run.ended" ? undefined : progress.timedLine(event);
    if (line && (!flags.quiet || event.type === "problem.reported")) stderr.line(line);
  };

  const { Agent } = await import("../sdk/agent.ts");
  const session = new Agent({ ...agentOptionsOf(flags), ...work.agent }).session(work.dir, {
    ...sessionOptionsOf(flags),
    sessionId,
    confirm: confirmerFor(flags, work),
    onEvent,
    ...work.options,
  });
  let interruption: Interruption | undefined;
  let failure: string | undefined;
  try {
    const setup = await session.prepare();
    printPreamble(session.id, setup);
    const mode = flags.teammateMode ?? setup.settings.teammateMode;
    onlookers = new Onlookers(sessions, session.id, mode, (problem) => stderr.line(problem));
    const running = message === undefined ? session.resume() : session.send(message);
    void interrupted.then((why) => {
      interruption = why;
      // If pausing fails, so does `running`.
      session.pause(why.reason).catch(() => {});
    });
    await running;
  } catch (error) {
    if (!begun) throw error;
    failure = errorMessage(error);
  } finally {
    await Promise.all([session.close(), onlookers?.close()]);
  }

  const ending = await readEnding(sessions, session.id, failure);
  const report = reportOf(ending);
  if (flags.json || flags.streamJson) stdout.json(report, { indent: false });
  else if (report.output) stdout.line(stdout.isTerminal ? "\n" : "", report.output);
  printSummary(ending, Date.now() - startedAt, flags);
  process.exitCode =
    interruption?.byKeyboard && report.status === "paused" ? EXIT.interrupted : exitCodeOf(report.status);
  return report;
}

function confirmerFor({ approvals }: RunFlags, { unattended = "deny" }: Work): SessionOptions["confirm"] {
  const attended = stderr.isTerminal && process.stdin.isTTY;
  const how = approvals ?? (attended ? "prompt" : unattended);
  if (how !== "prompt") return how === "wait" ? how : undefined;
  if (!attended) throw new UsageError("--approvals prompt needs a terminal. Use --approvals wait, or deny.");
  return askAtPrompt;
}

export function agentOptionsOf({ model, teammateModel, baseUrl, agent }: RunFlags): AgentOptions {
  return { model, teammateModel, baseUrl, role: agent };
}

/** Paths on the command line are relative to where it was typed, whatever `--cwd` says. */
export function sessionOptionsOf(flags: RunFlags): SessionOptions {
  const { allow, deny, isolation, planApproval, check } = flags;
  return {
    team: { mode: flags.team, size: flags.size },
    budget: { usd: flags.budget, calls: flags.maxCalls },
    permissions: { mode: flags.permissionMode, allow, deny, directories: flags.addDir?.map(realFolder) },
    agentDirs: flags.agentDir?.map((folder) => resolve(folder)),
    trust: flags.trust ?? "recorded",
    personalFiles: true,
    isolation,
    planApproval,
    check,
  };
}
