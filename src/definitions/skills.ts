import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Skill } from "./definitions.ts";
import type { Source } from "./origin.ts";
import { limitedReader } from "./text-file.ts";

const MAX_SKILLS = 5000;
const MAX_TOTAL_MIB = 64;

/** The skills in these folders, each of which holds `<name>/SKILL.md`. Of two with one name, the later wins. */
export async function loadSkills(folders: Source[]): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  const readText = limitedReader("skills", MAX_TOTAL_MIB);
  const seen = new Set<string>();
  for (const { path: folder, origin } of folders) {
    const names = (origin.reach(folder) && origin.attempt(folder, () => readdirSync(folder).sort())) || [];
    if (names.length > MAX_SKILLS) origin.report(folder, `only its first ${MAX_SKILLS} entries were read`);
    for (const name of names.slice(0, MAX_SKILLS)) {
      const path = join(folder, name, "SKILL.md");
      // Agents may read a skill's whole folder, so the folder needs trust as well as the file.
      const directory = origin.reach(join(folder, name));
      if (!directory || seen.has(directory) || !origin.reach(path)) continue;
      seen.add(directory);
      const { readSkill } = await import("./skill-file.ts");
      const skill = origin.attempt(path, () => readSkill(readText(path), directory, { path, origin }));
      if (!skill) continue;
      const earlier = skills.get(skill.name.toLowerCase());
      if (earlier) origin.report(path, `replaces the skill "${skill.name}" of ${earlier.directory}`);
      skills.set(skill.name.toLowerCase(), skill);
    }
  }
  return [...skills.values()];
}
