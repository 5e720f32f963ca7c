// The model is scripted, so this needs no key. Give a name such as "anthropic/claude-opus-5-5" to use a real one.
import { Agent, Team, TeamMode } from "teamloom";
import { calls, type Script, says, scripted } from "teamloom/testing";

const researcher = new Agent({
  name: "researcher",
  instructions: "Find facts.",
  model: scripted(() => says("Facts.")),
});
const writer = new Agent({ name: "writer", instructions: "Write plainly.", model: scripted(() => says("A draft.")) });

const leaders: Record<TeamMode, Script> = {
  coordinate: [calls("delegate_to_member", { member_name: "researcher", task: "Find facts." }), says("An article.")],
  route: [calls("route_to_member", { member_name: "writer" })],
  collaborate: [says("Facts and a draft.")],
  tasks: ({ step }) =>
    step ? says("All done.") : calls("create_task", { title: "Draft", description: "On tides.", assignee: "writer" }),
};

for (const mode of Object.values(TeamMode)) {
  const team = new Team({ mode, model: scripted(leaders[mode]), members: [researcher, writer], store: ":memory:" });
  console.log(mode, (await team.run("Write about tides.")).output);
  await team.close();
}
