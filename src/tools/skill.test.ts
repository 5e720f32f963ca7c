import { expect, test } from "vitest";
import { skill } from "./skill.ts";

const named = (name, more = {}) => ({ name, description: "", body: "", directory: `/skills/${name}`, ...more });

test("a skill comes with its folder, which its body can name", () => {
  const skills = [named("pdf", { body: "Run ${CLAUDE_SKILL_DIR}/fill.py", directory: "/a$&b" })];
  expect(skill.run({ name: "pdf" }, { skills }).text).toBe('Skill "pdf". Its files are in /a$&b\n\nRun /a$&b/fill.py');
});

test("a wrong name lists a few right ones, the closest first", () => {
  const skills = [...Array.from({ length: 300 }, (_, n) => named(`other-${n}`)), named("release-notes")];
  expect(() => skill.run({ name: "Relase_Notes" }, { skills })).toThrow(/are: release-notes(, other-\d+){9}\.$/);
});

test("a skill that is hidden from models is neither loaded nor suggested", () => {
  const skills = [named("deploy", { hidden: true }), named("pdf")];
  expect(() => skill.run({ name: "deploy" }, { skills })).toThrow("The closest are: pdf.");
});
