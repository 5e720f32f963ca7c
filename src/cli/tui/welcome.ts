import type { Setup } from "../../sdk/setup.ts";
import { counted } from "../format.ts";
import { styled } from "../terminal.ts";
import { bold, dim, type Line, wrap } from "./lines.ts";

/** Says how a new session will go before it spends anything. */
export function welcomeLines({ config, whyModel, problems, untrusted }: Setup, width: number): Line[] {
  const { model, teammateModel, budget, team, policy, cwd } = config;
  const facts = {
    Folder: cwd ?? "none",
    Model: `${model} (${whyModel})${teammateModel ? `; teammates: ${teammateModel}` : ""}`,
    Team: team.mode === "off" ? "off" : `${team.mode}, up to ${team.size} at once`,
    Permissions: policy.mode,
    Budget: `$${budget.usd} and ${counted(budget.calls, "model call")}`,
  };
  const warnings = [
    problems.length ? `Skipped ${counted(problems.length, "setting")}; \`teamloom doctor\` says why.` : "",
    untrusted.length
      ? `Left out ${counted(untrusted.length, "project setting")} until you run \`teamloom trust\`.`
      : "",
  ];
  return [
    [bold("teamloom")],
    [],
    ...Object.entries(facts).flatMap(([name, value]) => wrap([value], width, dim(`  ${name.padEnd(13)}`))),
    ...warnings.flatMap((text) => (text ? [[], ...wrap([styled("yellow", text)], width, "  ")] : [])),
    [],
    ...wrap(["Say what you want done."], width, "  "),
  ];
}
