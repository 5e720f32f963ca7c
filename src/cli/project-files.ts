import { resolve } from "node:path";
import { loadProject, type Project, type ProjectOptions } from "../definitions/project.ts";
import { homesOf, realFolder } from "../sdk/homes.ts";

export interface ProjectFlags {
  cwd?: string;
  agentDir?: string[];
  trust?: boolean;
  json?: boolean;
}

/** Where the project's and the user's files are. */
export function placeOf({ cwd = ".", agentDir }: ProjectFlags): Omit<ProjectOptions, "trust"> & { cwd: string } {
  return { cwd: realFolder(cwd), ...homesOf(), agentDirs: agentDir?.map((folder) => resolve(folder)) };
}

/** What a run with the same flags would load. */
export function projectOf(flags: ProjectFlags): Promise<Project> {
  return loadProject({ ...placeOf(flags), trust: flags.trust ? "all" : "recorded" });
}
