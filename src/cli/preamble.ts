import { oneLine } from "../core/clip.ts";
import type { Problem } from "../definitions/definitions.ts";
import type { Setup } from "../sdk/setup.ts";
import { counted, shortId, table } from "./format.ts";
import { type Piece, stderr, styled } from "./terminal.ts";

const PROBLEMS_SHOWN = 3;

/** Says how a run will go before it spends anything. */
export function printPreamble(id: string, { config, whyModel, problems, untrusted }: Setup): void {
  const { model, teammateModel, budget, team, policy, cwd } = config;
  const teaming = team.mode === "off" ? "team off" : `team ${team.mode}, up to ${team.size} at once`;
  const rows = [
    ["Model", `${model} (${whyModel})${teammateModel ? `; teammates: ${teammateModel}` : ""}`],
    ["Budget", `$${budget.usd} and ${counted(budget.calls, "model call")}`],
    ["Session", `${shortId(id)}${cwd ? ` in ${cwd}` : ""} (${teaming}; permissions: ${policy.mode})`],
  ];
  stderr.write(table(rows.map(([name = "", value = ""]) => [styled("bold", name), value])));
  printBriefly("Skipped; `teamloom doctor` lists everything:", problems, cwd);
  printBriefly("Left out until you run `teamloom trust`, or give --trust:", untrusted, cwd);
  stderr.line();
}

function printBriefly(heading: string, problems: Problem[], cwd: string | null): void {
  if (!problems.length) return;
  const shown = problems
    .slice(0, PROBLEMS_SHOWN)
    .map(({ path, message }) => ({ path, message: oneLine(message, 200) }));
  stderr.line(styled("yellow", heading));
  stderr.write(problemLines(shown, cwd));
  if (problems.length > shown.length) stderr.line(`  and ${problems.length - shown.length} more`);
}

export function problemLines(problems: Problem[], cwd: string | null): Piece[] {
  return problems.flatMap(({ path, message }) => [
    styled("dim", `  ${nearby(path, cwd)}: `),
    message.replaceAll("\n", "\n    "),
    "\n",
  ]);
}

/** A path from the project's root, if it is in the project. */
export function nearby(path: string, cwd: string | null): string {
  return oneLine(cwd && path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path, 4096);
}
