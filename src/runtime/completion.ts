import type { Outcome } from "../core/events.ts";
import { Refusal } from "../core/refusal.ts";
import { boardLedBy, type Task } from "../core/state.ts";
import { noteEvent } from "../core/stopping.ts";
import { finishTask, leasePaths, reopenTask, returnTask } from "../core/task-changes.ts";
import { refuse } from "../core/verdict.ts";
import type { Confinement } from "../permissions/access.ts";
import { confinementOf } from "../permissions/confinement.ts";
import type { Rule } from "../tools/team/team-context.ts";
import type { CommandResult } from "../workspace/command.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { callerOf } from "./authorise.ts";
import { hookVerdict } from "./hook-calls.ts";
import type { Actor } from "./stage.ts";
import type { Place } from "./workplace.ts";

const CHECK_TIMEOUT_MS = 30 * 60_000;

/** Artifact paths as they compare with each other: real, and from the workspace's root. */
export async function leaseOf(place: Pick<Place, "workspace"> | undefined, artifacts: string[]): Promise<string[]> {
  if (!artifacts.length) return [];
  if (!place) throw new Refusal("There is no workspace to hold artifacts. Put the result in the summary.");
  const vague = artifacts.find((path) => path.includes("*") || !path.trim());
  if (vague !== undefined)
    throw new Refusal(`"${vague}" cannot be an artifact. Name a file or a folder, without wildcards.`);
  const { workspace } = place;
  return Promise.all(artifacts.map(async (path) => workspace.nameOf((await workspace.locate(path)).realPath)));
}

/** Takes a task through its steps: submitted, checked, merged. After a crash it goes on from the last one stored. */
export async function submitTask(actor: Actor, callId: string, task: Task, outcome: Outcome): Promise<Rule> {
  const { stage, state, session } = actor;
  const place = await stage.workplace?.placeOf(session);
  if (task.submission?.callId !== callId) {
    const lease = await leaseOf(place, outcome.artifacts);
    const present = await Promise.all(lease.map((path) => place?.workspace.exists(path)));
    const missing = outcome.artifacts.filter((_, index) => !present[index]);
    if (missing.length) {
      throw new Refusal(
        `${task.label} is not done: ${missing.join(", ")} does not exist. Write it, or set the task to "blocked".`,
      );
    }
    const leased = leasePaths(state, task, outcome.artifacts, lease);
    if (!leased.ok) throw new Refusal(leased.text);
    actor.append([...leased.events, { type: "task.submitted", task: task.id, callId }]);
  }

  if (!task.submission?.checked) {
    const failure = (await failureOfCheck(actor, task, place)) ?? (await objectionToCompleting(actor, task));
    if (failure) return () => returnTask(task, failure);
    actor.append([{ type: "task.checked", task: task.id }]);
  }

  const conflict = await bringHome(actor, task);
  return conflict ? () => returnTask(task, conflict) : () => finishTask(task, outcome);
}

async function failureOfCheck(actor: Actor, { check }: Task, place: Place | undefined): Promise<string | undefined> {
  if (!check) return undefined;
  if (!place) return "Its check cannot run without a workspace.";
  return runCheck(actor, check, place.workspace, confinementOf(actor.state.config.policy, callerOf(actor, place)));
}

/** Runs a check, and says how it failed if it did. */
export async function runCheck(
  { stage, kit, signal }: Actor,
  command: string,
  workspace: Workspace,
  confinement: Confinement,
): Promise<string | undefined> {
  const changed = confinement.readOnly ? undefined : stage.workplace;
  await changed?.beforeChange([]);
  await stage.tree.committed();
  const run = (): Promise<CommandResult> =>
    workspace.run(command, { confinement, signal, timeoutMs: CHECK_TIMEOUT_MS, outputLimit: kit.room });
  const result = await (changed ? changed.change(run) : run());
  if (result.exitCode === 0 && !result.timedOut) return undefined;
  return `The check \`${command}\` ${result.timedOut ? "timed out" : `exited with ${result.exitCode}`}:\n${result.output}`;
}

export async function objectionToCompleting(actor: Actor, task: Task): Promise<string | undefined> {
  const fields = { task_id: task.label, task_subject: task.title, task_description: task.body };
  const names = { teammate_name: actor.session.name, team_name: actor.state.id };
  return (await hookVerdict(actor, { hook_event_name: "TaskCompleted", ...fields, ...names }))?.block;
}

/** Merges a task's checkout, or seals it if it must wait for a decision. Gives the conflict, if there is one. */
async function bringHome({ stage, session, append }: Actor, task: Task): Promise<string | undefined> {
  const { workplace } = stage;
  if (!workplace || !task.checkout) return undefined;
  if (task.lease.length && !task.submission?.merged) await workplace.declare(task.checkout, task.lease);
  if (task.kind === "explore") {
    append([{ type: "task.sealed", task: task.id, commit: await workplace.seal(task.checkout) }]);
    return undefined;
  }
  // What a reviewer changed to try something out is not for the project, unless it is a declared output.
  if (!task.submission?.merged && (task.kind === "task" || task.lease.length)) {
    const result = await workplace.merge(task.checkout, session);
    if ("conflict" in result) return result.conflict;
    append([{ type: "task.merged", task: task.id, files: result.files }]);
  }
  await workplace.discard(task.checkout);
  return undefined;
}

/** A winner whose work no longer fits goes back on the board, in its own checkout, and the decision waits for it. */
export async function mergeWinners({ stage, state, append }: Actor, winners: Task[]): Promise<Rule | undefined> {
  const { workplace } = stage;
  for (const task of winners) {
    if (!workplace || !task.checkout || !task.unmerged) continue;
    const result = await workplace.merge(task.checkout);
    if ("conflict" in result) {
      return () =>
        refuse(
          `No decision yet: ${task.label} conflicts with the workspace, and is open again to have that resolved. Decide when it is done.`,
          [
            noteEvent(task, "system", `This approach has won. ${result.conflict}`),
            ...reopenTask(state, boardLedBy(state, task.board), task, "system").events,
          ],
        );
    }
    append([{ type: "task.merged", task: task.id, files: result.files }]);
    await workplace.discard(task.checkout);
  }
  return undefined;
}
