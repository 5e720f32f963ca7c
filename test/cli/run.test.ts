import { expect, test } from "vitest";
import { calls, fails, says } from "../../src/testing.ts";
import { cliProject, cliTeam } from "../cli.fixture.ts";
import { hang } from "../team.fixture.ts";

const KEYS = ["session_id", "status", "reason", "output", "usage", "board", "deliverables", "denied"];

test("a run says how it will go, then its progress, and leaves only the answer on stdout", async () => {
  const { cli, run } = await cliTeam({
    files: { ".claude/settings.json": '{"permissions": {"allow": ["Bash(make:*)"]}}' },
    leader: [
      calls("create_task", { title: "Write it", description: "Write a.txt." }),
      says("Waiting."),
      says("It is written."),
    ],
    mate: [
      fails({ status: 503, retryAfterSeconds: 0 }),
      [
        calls("write", { file_path: "a.txt", content: "a" }),
        calls("update_task", { status: "done", summary: "Wrote it." }),
      ],
    ],
  });
  const { code, stdout, stderr } = await cli(...run, "Write a file");
  expect({ code, stdout }).toEqual({ code: 0, stdout: "It is written.\n" });
  expect(stderr).toMatch(/^Model +openai-compatible\/leader \(as requested\).*\nBudget +\$20 and 5,000 model calls/);
  expect(stderr).toMatch(/teamloom trust.*\n.*\.claude\/settings\.json.*make/);
  expect(stderr).toMatch(/self-1 T1 +retrying in.*self-1 T1 +write a\.txt.*self-1 T1 +done: Wrote it/s);
  expect(stderr).toMatch(
    /T1 +done +self-1 +Write it.*Files written\n +a\.txt +self-1 T1.*cost unknown, 4 model calls/s,
  );
});

test("a brief comes from a file or a pipe, alone or after the argument", async () => {
  const { start, run, server } = await cliTeam({
    leader: () => says("ok"),
    files: { "brief.md": "\ufeffone\r\ntwo é\r\n" },
  });
  await start([...run, "--file", "brief.md"]).ended;
  await start([...run, "-"], "dashed").ended;
  await start(run, "piped").ended;
  await start([...run, "Review this", "--file", "-"], "a patch").ended;
  expect(server.leader.requests.map(({ opening }) => opening)).toEqual([
    "one\ntwo é",
    "dashed",
    "piped",
    "Review this\n\na patch",
  ]);
});

test.each([
  [["frobnicate"], "unknown command"],
  [["run", "x", "--size", "26"], "from 1 to 25"],
  [["run", "x", "--budget", "1,50"], "US dollars"],
  [["run", "x", "--timeout", "soon"], "90s, 10m"],
  [["run", "x", "--allow", "Bash(npm"], "Bash(npm"],
  [["run", "x", "--add-dir", "nowhere"], "no folder"],
  [["run", "x", "--approvals", "prompt"], "needs a terminal"],
  [["run", "x"], "teamloom demo"],
  [["run"], "standard input: it is empty"],
  [["run", "--file", "absent.md"], "absent.md"],
  [["board"], "There is no session in"],
  [["delete"], "--older-than"],
])("wrong usage exits with 2 and names the cause: %j", async (args, cause) => {
  const { code, stdout, stderr } = await cliProject().cli(...args);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(cause);
  expect(stderr).not.toMatch(/^ +at /m);
});

test("a brief that is not UTF-8, or is too long, is refused", async () => {
  const { start } = cliProject();
  expect((await start(["run"], Buffer.from("café", "latin1")).ended).stderr).toContain("not UTF-8");
  expect((await start(["run"], "x".repeat(7_000_000)).ended).stderr).toContain("limit of 2000000");
});

test("a failed run prints the one object too, and goes on once the cause is gone", async () => {
  const { cli, json, run } = await cliTeam({ leader: [fails({ status: 401 }), says("In.")] });
  const failed = await cli(...run, "Go", "--team", "off", "--json");
  expect(failed.code).toBe(1);
  expect(Object.keys(failed.json())).toEqual(KEYS);
  expect(failed.json()).toMatchObject({ status: "failed", board: null });
  expect(failed.stderr).toContain(`Resume with: teamloom resume ${failed.json().session_id.slice(0, 8)}\n`);
  expect(await json("resume")).toMatchObject({ status: "completed", output: "In.", usage: { cost_usd: null } });
  expect(await cli("board", "--json")).toMatchObject({ code: 2, stderr: expect.stringContaining("team mode is off") });
});

test("--stream-json prints one event a line and then the result", async () => {
  const { cli, run } = await cliTeam({ leader: [says("Two\nlines.")] });
  const { stdout } = await cli(...run, "Go", "--stream-json");
  const lines = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(Object.keys(lines.pop())).toEqual(KEYS);
  expect(lines.map(({ type }) => type)).toEqual(expect.arrayContaining(["run.started", "model.progress", "run.ended"]));
});

test("a reader that goes away does not harm the run", async () => {
  const { start, run, read } = await cliTeam({
    leader: [calls("write", { file_path: "a.txt", content: "a" }), says("Done.")],
  });
  const { child, ended } = start([...run, "Go", "--stream-json"]);
  child.stdout.destroy();
  child.stderr.destroy();
  expect((await ended).code).toBe(0);
  expect(read("a.txt")).toBe("a");
});

test("--timeout pauses the run", async () => {
  const { cli, run } = await cliTeam({ leader: hang });
  const { code, json } = await cli(...run, "Go", "--timeout", "1", "--json");
  expect(code).toBe(3);
  expect(json()).toMatchObject({ status: "paused", reason: expect.stringContaining("time limit") });
});

test("a used-up budget pauses the run, and the printed command goes on with it", async () => {
  const usage = { inputTokens: 1000, outputTokens: 0 };
  const { cli, json, run } = await cliTeam({
    settings: { models: { "openai-compatible/leader": { price: { input: 3000, output: 3000 } } } },
    leader: [calls("glob", { pattern: "*" }, { usage }), says("Found.", { usage })],
  });
  const paused = await cli(...run, "Go", "--budget", "2");
  expect(paused).toMatchObject({ code: 3, stderr: expect.stringContaining("cost $3.00") });
  const [, id = ""] = /Resume with: teamloom resume (\w+) --budget 6\n/.exec(paused.stderr) ?? [];
  expect(await json("resume", id, "--budget", "6")).toMatchObject({ output: "Found.", usage: { cost_usd: 6 } });
});

test("resume tells an id from a message, and never sends a mistyped id to the model", async () => {
  const { cli, json, run, server } = await cliTeam({ leader: ({ last }) => says(`Heard: ${last}`) });
  const { session_id: id } = await json(...run, "First");
  expect((await json("resume", id.slice(0, 6))).output).toBe("Heard: First");
  expect((await json("resume", "continue")).output).toBe("Heard: continue");
  expect((await json("resume", id, "1234")).output).toBe("Heard: 1234");
  expect(await cli("resume", "00000000-1")).toMatchObject({ code: 2, stderr: expect.stringContaining("no session") });
  expect(server.leader.requests).toHaveLength(3);
});

test("control sequences from a model or a file are spelt out by every command", async () => {
  const odd = "a\x1b]0;title\x07\x1b[2J\x9b1m\u202eb\rc";
  const { cli, json, run } = await cliTeam({
    files: { ".claude/agents/odd.md": `---\nname: odd\ndescription: ${JSON.stringify(odd)}\n---\nBe odd.` },
    leader: [calls("create_task", { title: odd, description: odd }), says(odd), says(odd)],
    mate: [
      [
        calls("write", { file_path: "a\u202e.txt", content: odd }),
        calls("update_task", { status: "done", summary: odd }),
      ],
    ],
  });
  const outputs = [await cli(...run, odd)];
  const commands = ["sessions", "board", "events", "events --json", "usage", "agents", "diff --stat", "diff --json"];
  outputs.push(...(await Promise.all(commands.map((command) => cli(...command.split(" "))))));
  outputs.push(await cli("undo"), await cli("board", odd));
  for (const { stdout, stderr } of outputs) {
    expect(stdout + stderr).toContain("\\u202e");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
  expect((await json("resume")).output).toBe(odd);
});
