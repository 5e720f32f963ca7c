import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { calls, says } from "../../src/testing.ts";
import { cliTeam } from "../cli.fixture.ts";

test("eight command lines that start at once on one new home all finish, and the store is sound", async () => {
  const task = (title: string) => calls("create_task", { title, description: "Do it." });
  const { cli, json, run, env } = await cliTeam({
    leader: ({ messages }) => (messages.length === 1 ? ["a", "b", "c"].map(task) : says("All in.")),
    mate: () => calls("update_task", { status: "done", summary: "Done." }),
  });
  const runs = await Promise.all(Array.from({ length: 8 }, (_, index) => cli(...run, "--json", `Brief ${index}.`)));

  for (const { code, stderr } of runs) expect(code, stderr).toBe(0);
  const sessions = await json("sessions");
  expect(sessions.map(({ status }: { status: string }) => status)).toEqual(Array(8).fill("completed"));
  const file = new Sqlite(join(env.TEAMLOOM_HOME, "teamloom.db"));
  const ask = (text: string) => file.prepare(text).pluck().get();
  expect(ask("pragma integrity_check")).toBe("ok");
  expect(ask("select count(*) from events")).toBe(ask("select sum(seq) from trees"));
  expect(ask("select count(*) from views where kind = 'task'")).toBe(24);
  file.close();
});
