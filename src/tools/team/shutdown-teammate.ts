import { z } from "zod";
import { roundIsOn } from "../../core/activity.ts";
import { cleanUp, shutDown } from "../../core/roster.ts";
import { defineTool } from "../tool.ts";
import { boardFor, type Rule, type TeamContext } from "./team-context.ts";

export const shutdownTeammate = defineTool({
  name: "shutdown_teammate",
  description:
    'Stop a teammate at once, or all with "*". Idle ones cost nothing and need no stopping. When the user says to clean up the team, pass "*" and clean_up, which is refused while anyone works.',
  effect: "records",
  input: z.object({ name: z.string(), clean_up: z.boolean().optional() }),
  run({ name, clean_up }, context: TeamContext): Rule {
    const { state, session } = context;
    const board = boardFor(context);
    return () => {
      const cleans = name.trim() === "*" && (clean_up || !roundIsOn(state, board));
      return cleans ? cleanUp(state, board, session.id) : shutDown(state, board, name, session.id);
    };
  },
});
