import { basename, dirname } from "node:path";
import { oneLine } from "../core/clip.ts";
import type { Skill } from "./definitions.ts";
import { type Field, flagOf, headerKeys, nameOf, proseOf, readHeader } from "./header.ts";
import type { Source } from "./origin.ts";

const NOT_APPLIED = ["allowed-tools", "disallowed-tools", "model", "effort", "context", "agent", "hooks", "paths"];
const KEYS = headerKeys(["name", "description", "when_to_use", "disable-model-invocation", ...NOT_APPLIED]);

/** Reads a `SKILL.md`. Its folder's name and its first paragraph stand in for a missing name and description. */
export function readSkill(text: string, directory: string, { path, origin }: Source): Skill {
  const { fields, body } = readHeader(text, KEYS) ?? { fields: [], body: text.trim() };
  const field = (key: string): Field | undefined => fields.find((candidate) => candidate.key === key);

  const ignored = NOT_APPLIED.filter(field);
  if (ignored.length > 0) origin.report(path, `not applied: ${ignored.join(", ")}`);
  const description = `${proseOf(field("description"))} ${proseOf(field("when_to_use"))}`.trim();
  return {
    name: nameOf(field("name")?.value ?? basename(dirname(path))),
    description: description || oneLine(body.split("\n\n", 1)[0] ?? "", 1024),
    body,
    directory,
    ...(flagOf(field("disable-model-invocation")?.value) && { hidden: true }),
  };
}
