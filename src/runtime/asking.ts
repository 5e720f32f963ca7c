import { type Answer, answerApproval, rulesGranted } from "../core/approvals.ts";
import { errorMessage } from "../core/error-message.ts";
import type { Approval } from "../core/state.ts";
import { approvalView } from "../core/views.ts";
import { allowAlways } from "../definitions/trust.ts";
import type { Confirm, Host } from "./host.ts";
import type { OwnedTree } from "./owned-tree.ts";

/** Puts a tree's waiting approvals to the person at this process, one at a time, while the others work on. */
export class Asking {
  readonly #tree: OwnedTree;
  readonly #host: Host;
  #open: { approval: Approval; controller: AbortController } | undefined;

  constructor(tree: OwnedTree, host: Host) {
    this.#tree = tree;
    this.#host = host;
  }

  update(): void {
    const { approvals: confirm } = this.#host;
    if (typeof confirm !== "function" || this.#open?.approval.status === "pending") return;
    this.close();
    const approval = [...this.#tree.state.approvals.values()].find(({ status }) => status === "pending");
    if (!approval) return;
    this.#open = { approval, controller: new AbortController() };
    void this.#ask(confirm, approval, this.#open.controller.signal);
  }

  close(): void {
    this.#open?.controller.abort();
    this.#open = undefined;
  }

  async #ask(confirm: Confirm, approval: Approval, signal: AbortSignal): Promise<void> {
    const { state } = this.#tree;
    let answer: Answer;
    try {
      const given = await confirm(approvalView(state, approval), signal);
      answer = typeof given === "object" ? { ...given, allow: given.allow === true } : { allow: given === true };
      if (!signal.aborted) await rememberAnswer(approval, answer, state.config.cwd, this.#host.stateHome);
    } catch (error) {
      answer = { allow: false, reason: `asking failed (${errorMessage(error)})` };
    }
    if (!signal.aborted) this.#tree.append(answerApproval(state, approval.id, answer).events);
  }
}

/** Keeps a yes that was given for the whole project, for its later runs. */
export async function rememberAnswer(
  request: Pick<Approval, "what" | "rules" | "wider">,
  answer: Answer,
  cwd: string | null,
  stateHome: string,
): Promise<void> {
  const rules = rulesGranted(request, answer);
  if (answer.scope === "project" && cwd !== null && rules.length) await allowAlways({ cwd, stateHome }, rules);
}
