import type { ApprovalView, RunView } from "../core/views.ts";
import type { SessionSummary } from "../sdk/sessions.ts";
import type { Api } from "./api.ts";
import { missing } from "./api-error.ts";
import { type Caller, hasRole } from "./keys.ts";
import type { LaunchSummary } from "./launches.ts";
import type { Approval } from "./schemas/board.ts";
import { mayUse } from "./vaults.ts";

/** A tree that this server shows. One that the command line started has no `launch`. */
export interface ServedTree {
  id: string;
  cwd: SessionSummary["cwd"];
  launch: LaunchSummary | undefined;
}

/** The tree that any of its sessions' ids leads to. */
export async function treeOf({ store: { catalogue }, launches, local }: Api, session: string): Promise<ServedTree> {
  const tree =
    (await catalogue.tree(session)) ??
    (await catalogue.tree((await catalogue.sessionsStartingWith(session))[0]?.tree ?? ""));
  const launch = tree && (await launches.summaryOf(tree.id));
  if (!tree || !(launch || local)) missing(`session ${session}`);
  return { id: tree.id, cwd: tree.cwd, launch };
}

export async function runOf({ sessions }: Api, id: string): Promise<RunView> {
  return (await sessions.views(id, "run")).run[0] ?? missing(`session ${id}`);
}

/** Whoever steers a session has the use of all that it was granted. */
export async function whyNotSteer(
  { vaults }: Api,
  caller: Caller,
  { launch }: ServedTree,
): Promise<string | undefined> {
  if (hasRole(caller, "admin")) return undefined;
  if (!hasRole(caller, "developer")) return "Steering needs the developer role.";
  if (!launch) return "The command line started this session, so steering it needs the admin role.";
  if (launch.adminOnly) return "This session reaches the host, so steering it needs the admin role.";
  const closed = (await vaults.list(launch.vault_ids)).find((vault) => !mayUse(caller, vault));
  return closed && `This session holds the vault ${closed.id}, which does not name this key.`;
}

export function approvalOf({ contained, ...view }: ApprovalView): Approval {
  return { id: view.approval_id, ...view, required_role: contained || view.plan ? "developer" : "admin" };
}
