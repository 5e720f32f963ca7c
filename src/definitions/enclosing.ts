import { join } from "node:path";
import { rulesOf } from "../permissions/rule-list.ts";
import { lineage } from "../workspace/paths.ts";
import { repositoryOf } from "../workspace/repository.ts";
import type { Origin } from "./origin.ts";
import type { SettingsFile } from "./settings-file.ts";

/** The folders above a project that belong to its repository, outermost first. The home folder's files are the user's. */
export function enclosingFolders(project: Origin): Origin[] {
  const top = repositoryOf(project.root)?.top;
  const folders = lineage(project.root);
  return folders
    .slice(1, top === undefined ? 0 : folders.indexOf(top) + 1)
    .filter((folder) => !lineage(project.userHome).includes(folder))
    .reverse()
    .map((folder) => project.at(folder));
}

/** Of an enclosing folder's settings only the restrictions apply. Their relative paths count from both folders. */
export function restrictionsOf(file: SettingsFile): SettingsFile {
  const { path, origin, format, written } = file;
  const fromBoth = (texts: string[] | undefined): string[] =>
    rulesOf(texts, "restrict").flatMap(({ text, name, specifier = "", paths: [pattern] }) =>
      pattern?.anchor === "dot" || pattern?.anchor === "none" ? [text, `${name}(${join("/", specifier)})`] : [text],
    );
  const { permissions: { deny, ask, ...grants } = {}, ...others } = written;
  if (Object.values({ ...grants, ...others }).some((value) => value !== undefined)) {
    origin.report(path, "only its deny and ask rules apply to a run in a subfolder");
  }
  return { path, origin, format, written: { permissions: { deny: fromBoth(deny), ask: fromBoth(ask) } } };
}
