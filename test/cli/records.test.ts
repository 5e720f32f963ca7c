import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, says } from "../../src/testing.ts";
import { cliTeam } from "../cli.fixture.ts";
import { scratch } from "../team.fixture.ts";

test("diff is a patch that applies, and undo keeps the user's later edits", async () => {
  const files = { "a.txt": "1\n2\n3\n4\n5\n6\n7\n8\n", "b.txt": "old\n" };
  const odd = "\x1b[31mred\r\n\u202e";
  const { cli, json, run, write, read, dir } = await cliTeam({
    files,
    leader: [
      Object.keys(files).map((file_path) => calls("read", { file_path })),
      [
        calls("edit", { file_path: "a.txt", old_string: "1", new_string: "one" }),
        calls("write", { file_path: "b.txt", content: "new\n" }),
        calls("write", { file_path: "c.txt", content: odd }),
      ],
      says("Changed."),
    ],
  });
  await json(...run, "Go");
  const copy = scratch(files);
  execFileSync("git", ["apply", "--whitespace=nowarn"], { cwd: copy.dir, input: (await cli("diff")).stdout });
  expect(["a.txt", "b.txt", "c.txt"].map(copy.read)).toEqual([read("a.txt"), "new\n", odd]);

  write("a.txt", `${read("a.txt")}mine\n`);
  write("b.txt", "mine\n");
  const undone = await cli("undo", "--json");
  expect([undone.code, undone.json()]).toEqual([3, { reverted: ["a.txt", "c.txt"], conflicts: ["b.txt"] }]);
  expect([read("a.txt"), read("b.txt")]).toEqual([`${files["a.txt"]}mine\n`, "mine\n"]);
  expect(existsSync(join(dir, "c.txt"))).toBe(false);
});

test("board and usage report a finished team", async () => {
  const { json, run } = await cliTeam({
    leader: [
      calls("create_task", { title: "Try it", description: "Try.", kind: "explore" }),
      says("Waiting."),
      [says("T1 wins."), calls("post", { kind: "decision", text: "It works.", task_ids: ["T1"] })],
    ],
    mate: [calls("update_task", { status: "done", summary: "Tried.", confidence: "high", note: "Easy." })],
  });
  const { session_id: leader } = await json(...run, "Go");
  const [board, usage] = await Promise.all([json("board"), json("usage", leader.slice(0, 4))]);
  const time = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(board).toMatchObject({
    as_of: time,
    members: [
      { session_id: leader, name: "leader", leader: true, state: "idle" },
      { name: "self-1", leader: false, state: "idle" },
    ],
    tasks: [
      {
        seq: 1,
        kind: "explore",
        title: "Try it",
        body: "Try.",
        status: "done",
        owner_session_id: board.members[1].session_id,
        claim_generation: 1,
        outcome: { summary: "Tried.", confidence: "high", artifacts: [] },
        notes: [{ text: "Easy." }],
        created_by: leader,
        created_at: time,
        updated_at: time,
      },
    ],
    posts: [
      { kind: "decision", text: "It works.", task_ids: [board.tasks[0].task_id], created_by: leader, created_at: time },
    ],
  });
  expect(usage).toMatchObject({ total: { calls: 4, cost_usd: null }, tasks: [{ label: "T1", calls: 1 }] });
});

test("delete takes sessions by id or by age, and only this folder's unless told", async () => {
  const { json, run, write } = await cliTeam({ leader: () => says("ok") });
  write("other/file", "");
  const [first, second, other] = await Promise.all([
    json(...run, "1"),
    json(...run, "2"),
    json(...run, "3", "--cwd", "other"),
  ]);
  expect((await json("delete", "--older-than", "1d")).deleted).toEqual([]);
  expect((await json("delete", "--older-than", "0s", "--all", "--dry-run")).deleted).toHaveLength(3);
  expect((await json("delete", first.session_id.slice(0, 8))).deleted).toEqual([first.session_id]);
  expect((await json("delete", "--older-than", "0s")).deleted).toEqual([second.session_id]);
  expect(await json("sessions", "--all")).toMatchObject([{ session_id: other.session_id }]);
});

test("the summary lists the files that shell commands wrote too", async () => {
  const { cli, run } = await cliTeam({ leader: [calls("bash", { command: "touch made.txt" }), says("Done.")] });
  expect((await cli(...run, "Go", "--allow", "Bash")).stderr).toMatch(/Files written\n +made\.txt +a command/);
});
