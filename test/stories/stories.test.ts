import { describe, expect, test } from "vitest";
import { cliTeam } from "../cli.fixture.ts";
import { STORIES } from "./stories.fixture.ts";

/** `TEAMLOOM_KILLS=200 npx vitest run test/stories` also kills that many runs, each after another event. */
const KILLS = Number(process.env.TEAMLOOM_KILLS ?? 0);

/** Runs a story through the built CLI. With `killsAt`, it is killed once its output satisfies that, and resumed. */
async function play(template, killsAt?: (printed: string) => boolean) {
  const story = { ...template, begun: new Set() };
  // However quick the team is, it never gets to its end before the kill.
  const leader = async (request) => {
    if (killsAt && request.last.includes("The round is over")) await first.kill("SIGKILL");
    return story.leader(request);
  };
  const project = await cliTeam({ ...story, leader, mate: (request) => story.mate(request) });
  const prepared = story.setUp?.(project);
  const first = project.start([...project.run, "Go.", "--team", "on", "--stream-json", ...(story.flags ?? [])]);
  first.child.stdout.on("data", () => killsAt?.(first.seen.stdout) && first.child.kill("SIGKILL"));
  const { code, stdout, stderr } = await first.ended;
  expect(code, stderr).toBe(killsAt ? null : 0);

  const result = await project.json("resume");
  const events = (await project.cli("events", "--json")).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const printed = stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line))
    .filter(({ seq }) => seq);
  expect(events.slice(0, printed.length)).toEqual(printed);
  const finished = events.filter(({ type }) => type === "task.finished").map(({ task }) => task);
  expect(finished).toHaveLength(result.board.tasks.length);
  story.verify({ ...project, result, events, prepared });
}

describe.each(Object.entries(STORIES))("%s", (_, story) => {
  test("from start to end", () => play(story));
  test("with a kill -9 and a resume in the middle", () =>
    play(
      story,
      (printed) =>
        printed.includes('"type":"model.replied"') &&
        printed.slice(printed.indexOf("model.replied")).includes(story.middle),
    ));
  const positions = Array.from({ length: KILLS / 4 }, (_, index) => 1 + ((index * 7) % story.events));
  test.each(positions)("with a kill -9 after event %i", (seq) =>
    play(story, (printed) => printed.includes(`{"seq":${seq},`)),
  );
});
