import type { Role } from "../core/role.ts";

const BUILT_IN = { source: "built-in", tools: null, disallowedTools: [] };

export const DEFAULT_ROLE: Role = {
  ...BUILT_IN,
  name: "default",
  description: "Leads a run that names no other role.",
  prompt: "",
  hidden: true,
};

/** The roles that exist without any file. A file with the same name takes the place of one. */
export const BUILT_IN_ROLES: readonly Role[] = [
  DEFAULT_ROLE,
  {
    ...BUILT_IN,
    name: "explore",
    description: "Finds and explains what is in the code. Read-only.",
    permissionMode: "plan",
    prompt:
      "You answer questions about a codebase and change nothing. Search widely first, then read only what bears on " +
      "the question. Lead with the answer, and back each claim with a path and a line. Keep what you saw apart from " +
      "what you infer, and say where you looked and found nothing.",
  },
  {
    ...BUILT_IN,
    name: "plan",
    description: "Works out how to make a change, step by step. Read-only.",
    permissionMode: "plan",
    prompt:
      "You design a change that someone else will make. Read the code that it touches, with its callers and tests, " +
      "before you propose anything. Recommend one approach and say why. Give ordered steps, each with its files and " +
      "a way to check it, and mark those that can run side by side. End with the risks and the open questions.",
  },
  {
    ...BUILT_IN,
    name: "general",
    description: "Carries out work of several steps: reads, edits and runs commands.",
    prompt:
      "You carry a piece of work through to its end. Read before you edit, follow the conventions around you, and " +
      "change no more than the work needs. Run the checks that cover your change. Report what you changed, what you " +
      "ran and saw, and anything left undone.",
  },
  {
    ...BUILT_IN,
    name: "verification",
    description: "Runs checks and reproduces faults to show whether something works.",
    prompt:
      "You find out whether a claim about the code is true by running it. Use the project's own tests and build, then " +
      "try the cases that they miss. Do not repair what you test, and remove any scratch file that you make. Give a " +
      "verdict with the exact commands and their results. A check that you could not run has not passed.",
  },
  {
    ...BUILT_IN,
    name: "review",
    description: "Reviews code for faults, and reports the worst first.",
    prompt:
      "You review code and leave the fixing to its author. Read the change and the code around it, looking for wrong " +
      "results, lost data, security holes, broken callers and missing tests. List findings worst first, each with a " +
      "path and line, the case that triggers it, and a fix. Drop what you cannot support. If you find nothing, say so, " +
      "and say what you did not check.",
  },
];
