import { Refusal } from "../core/refusal.ts";
import type { Access, Confinement } from "../permissions/access.ts";
import type { Location } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { ToolContext } from "./tool.ts";

/** What the file and shell tools are given. */
export interface WorkspaceContext extends ToolContext {
  workspace: Workspace;
  confinement: Confinement;
  /** The `file.version` that this session's last call on that file returned. */
  seen(realPath: string): string | undefined;
}

/** Where the path of each call led when its access was judged, by the call's parsed input. */
const judged = new WeakMap<object, string>();

/** Declares a call's access to one path. */
export async function pathAccess(
  access: { kind: "read" | "write"; tool: string },
  input: object,
  path: string,
  { workspace }: WorkspaceContext,
): Promise<Access[]> {
  const location = await workspace.locate(path);
  judged.set(input, location.realPath);
  return [{ ...access, ...location }];
}

/** Locates a call's path again, and refuses if a symlink has redirected it since `pathAccess`. */
export async function judgedLocation(input: object, path: string, { workspace }: WorkspaceContext): Promise<Location> {
  const location = await workspace.locate(path);
  if ((judged.get(input) ?? location.realPath) !== location.realPath) {
    throw new Refusal(`${path} now leads somewhere else than when this call was allowed. Make the call again.`);
  }
  return location;
}
