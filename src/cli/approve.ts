import { type Command, Option } from "commander";
import type { Answer } from "../core/approvals.ts";
import { UsageError } from "../core/usage-error.ts";
import type { ApprovalView } from "../core/views.ts";
import { choice, type FolderFlags, sessionCommand } from "./options.ts";
import { steer, withSession } from "./stored-session.ts";
import { stderr, stdout } from "./terminal.ts";

interface Flags extends FolderFlags {
  list?: boolean;
  scope?: Answer["scope"];
  web?: boolean;
  deny?: boolean;
  reason?: string;
}

export function register(program: Command): void {
  sessionCommand(program, "approve", "answer a request for approval, or a plan")
    .argument("[request]", "the request's id, or the start of it (default: the only one that waits)")
    .addOption(new Option("--list", "show what waits, and answer nothing").conflicts(["scope", "web", "deny"]))
    .addOption(choice("--scope <scope>", "how long the yes lasts (default: once)", "once", "run", "project"))
    .option("--web", "for a web request: allow all web reading, for the run unless --scope says project")
    .addOption(new Option("--deny", "say no").conflicts(["scope", "web"]))
    .option("--reason <text>", "with --deny: why not, or the feedback on a plan")
    .action(approve);
}

function approve(reference: string | undefined, wanted: string | undefined, flags: Flags): Promise<void> {
  return withSession(reference, flags, async (sessions, session) => {
    const id = session.session_id;
    const pending = (await sessions.views(id, "approval")).approval.filter(
      ({ status, approval_id }) => status === "pending" && approval_id.startsWith(wanted?.toLowerCase() ?? ""),
    );
    if (flags.list) return flags.json ? stdout.json(pending) : printRequests(stdout, id, pending);

    const [request, another] = pending;
    if (!request) throw new UsageError(`No request ${wanted ? `"${wanted}" ` : ""}waits in session ${id}.`);
    if (another) {
      await printRequests(stderr, id, pending);
      throw new UsageError(`${pending.length} requests wait. Name the one to answer.`);
    }
    const command = { type: "answer", approval: request.approval_id, ...answerTo(request, flags) } as const;
    await steer(sessions, session, command, { ...flags, waits: true });
  });
}

function answerTo({ rules, wider }: ApprovalView, { deny, reason, web, scope = web ? "run" : "once" }: Flags): Answer {
  if (deny) return { allow: false, reason };
  if (reason !== undefined)
    throw new UsageError("--reason goes with --deny. To add a word to a yes, use `teamloom send`.");
  if (web && !wider) throw new UsageError("--web is only for a request to read the web.");
  if (web && scope === "once") throw new UsageError("--web lasts for the run or the project, so it cannot be once.");
  if (scope !== "once" && !rules.length)
    throw new UsageError("No rule covers this request, so it can be allowed only once.");
  return { allow: true, scope, wider: web };
}

async function printRequests(output: typeof stdout, session: string, requests: ApprovalView[]): Promise<void> {
  const { approveCommand, requestInFull } = await import("./approval-prompt.ts");
  if (!requests.length) output.line("Nothing waits for approval.");
  for (const request of requests) {
    output.line(requestInFull(request));
    if (request.rules.length) output.line(`  --scope run or project would allow: ${request.rules.join(", ")}`);
    output.line(`  Answer with: ${approveCommand(session, request)}`);
  }
}
