import { expect, test } from "vitest";
import { calls, says } from "../src/testing.ts";
import { taskIn, team } from "./team.fixture.ts";

const task = (title: string, more = {}) => calls("create_task", { title, description: `Do ${title}.`, ...more });
const done = (summary = "Done.", more = {}) => calls("update_task", { status: "done", summary, ...more });

test("independent one-reply tasks cost one teammate call each, and the leader makes none while it waits", async () => {
  const titles = Array.from({ length: 20 }, (_, index) => `piece ${index}`);
  const { session, leader, mate, board, read } = await team({
    team: { mode: "on" },
    leader: [titles.map((title) => task(title)), says("Waiting."), says("All twenty are in.")],
    mate: (request) => [calls("write", { file_path: `${taskIn(request)}.txt`, content: "x" }), done()],
  });

  expect(await session.send("Do the pieces.")).toMatchObject({ status: "completed", output: "All twenty are in." });
  expect(mate.requests).toHaveLength(20);
  expect(leader.requests).toHaveLength(3);
  expect(read("T20.txt")).toBe("x");
  expect((await board()).members).toHaveLength(9);
  expect(new Set(mate.requests.map(({ system, tools }) => system + tools)).size).toBe(1);
});
