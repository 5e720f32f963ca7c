import type { ReactNode } from "react";
import { Choices, Field } from "../ui/fields.tsx";

export const TEAM_MODES = { auto: "When the work calls for it", on: "Always", off: "Never" };

export function TeamModeField({ name, mode }: { name: string; mode: string }): ReactNode {
  return (
    <Choices
      label="Work as a team"
      type="radio"
      name={name}
      chosen={[mode]}
      options={[
        ["auto", TEAM_MODES.auto, "The agent starts alone, and forms a team by posting a task."],
        ["on", TEAM_MODES.on, "The leader posts the work, and teammates do it."],
        ["off", TEAM_MODES.off, "No board. The agent can still delegate."],
      ]}
    />
  );
}

export function TeamSizeField({ name, size }: { name: string; size?: number }): ReactNode {
  return (
    <Field
      label="Team size"
      hint="How many teammates work at once."
      name={name}
      type="number"
      min={1}
      defaultValue={size}
    />
  );
}

export function BudgetField({ usd }: { usd?: number }): ReactNode {
  return (
    <Field
      label="Budget in US dollars"
      hint="The session pauses when it is spent."
      name="budget.usd"
      type="number"
      min={0}
      step="any"
      placeholder="Default"
      defaultValue={usd}
    />
  );
}
