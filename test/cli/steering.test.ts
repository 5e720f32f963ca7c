import { expect, test } from "vitest";
import { calls, says } from "../../src/testing.ts";
import { cliTeam, sleeper, until } from "../cli.fixture.ts";
import { hang, taskIn } from "../team.fixture.ts";

const task = (title: string) => calls("create_task", { title, description: `Do ${title}.` });
const done = calls("update_task", { status: "done", summary: "Done." });
const ASKING = ["--permission-mode", "ask"];

test("a new process approves after the first has exited, and the call runs once with its arguments", async () => {
  const command = `echo "it's here" >> log`;
  const { cli, json, run, server, read } = await cliTeam({
    leader: [task("log"), says("Waiting."), says("Logged.")],
    mate: [calls("bash", { command }), done],
  });
  const waiting = await cli(...run, "Go", ...ASKING, "--approvals", "wait", "--json");
  expect([waiting.code, waiting.json().status]).toEqual([3, "awaiting_human"]);
  expect(await json("approve", "--list")).toMatchObject([{ name: "self-1", what: expect.stringContaining(command) }]);

  const [, ids = ""] = /Answer with: teamloom approve (.*)/.exec(waiting.stderr) ?? [];
  expect(await cli("approve", ...ids.split(" "))).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/not running.*teamloom resume \w{8}/),
  });
  expect((await cli("approve")).code).toBe(2);
  expect((await json("resume")).output).toBe("Logged.");
  expect(read("log")).toBe("it's here\n");
  expect(server.mate.requests).toHaveLength(2);
});

test("of several requests none is answered unnamed, and a no carries its reason", async () => {
  const { cli, json, run, server } = await cliTeam({
    leader: [[task("one"), task("two")], says("Waiting."), says("Over.")],
    mate: (request) => (request.step ? done : calls("write", { file_path: `${taskIn(request)}.txt`, content: "x" })),
  });
  await cli(...run, "Go", ...ASKING, "--approvals", "wait");
  expect(await cli("approve")).toMatchObject({ code: 2, stderr: expect.stringContaining("2 requests wait") });
  const [{ session_id, approval_id }] = await json("approve", "--list");
  await json("approve", session_id, approval_id, "--deny", "--reason", "not that file");
  await json("approve", "--scope", "run");
  expect((await json("resume")).deliverables).toHaveLength(1);
  expect(server.mate.requests.map(({ last }) => last).join()).toContain("not that file");
});

test("with nobody to ask, the run is incomplete and names the rule that was missing", async () => {
  const { cli, run } = await cliTeam({ leader: [calls("bash", { command: "touch a" }), says("I could not.")] });
  const { code, json, stderr } = await cli(...run, "Go", ...ASKING, "--json");
  expect([code, json().status]).toEqual([3, "incomplete"]);
  expect(stderr).toContain(`--allow '${json().denied[0].rules[0]}'\n`);
});

test("another process sends, stops and cleans up, while a third follows the events", async () => {
  const { command, count } = sleeper();
  const { start, cli, json, run, server } = await cliTeam({
    leader: ({ step, last }) => {
      if (step === 0) return ["busy", "calm"].map((name) => calls("spawn_teammate", { name, prompt: `Be ${name}.` }));
      return says(last.includes("stopped") ? "Over." : "Waiting.");
    },
    mate: ({ opening, last }) =>
      opening.includes("Be busy") ? calls("bash", { command }) : says(`Heard ${last.slice(-20)}`),
  });
  const running = start([...run, "Go", "--permission-mode", "bypassPermissions"]);
  await until(() => expect(count()).toBe(1));
  const following = start(["events", "--follow", "--json"]);

  expect(await cli("send", "calm", "good morning")).toMatchObject({ code: 0, stdout: "Sent to calm.\n", stderr: "" });
  await until(() => expect(server.mate.requests.at(-1)?.last).toContain("good morning"));
  expect(await cli("send", "--to", "clam", "hello")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("calm"),
  });
  expect(await cli("cleanup")).toMatchObject({ code: 2, stderr: expect.stringContaining("busy") });
  await json("stop", "busy");
  expect((await running.ended).code).toBe(0);
  expect(count()).toBe(0);

  const events = (await following.ended).stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect(events.findLast(({ type }) => type === "run.ended")).toMatchObject({ status: "completed" });
  await json("cleanup");
  expect((await json("board")).members).toMatchObject([{ name: "leader" }]);
});

test("another process cancels a run", async () => {
  const { start, json, run, server } = await cliTeam({ leader: hang });
  const running = start([...run, "Go", "--json"]);
  await until(() => expect(server.leader.requests).toHaveLength(1));
  await json("cancel");
  const ended = await running.ended;
  expect([ended.code, ended.json().status]).toEqual([130, "cancelled"]);
});

test("a message to a session that is not running waits for its resume", async () => {
  const { cli, json, run } = await cliTeam({ leader: ({ last }) => says(`Heard: ${last}`) });
  const { session_id: id } = await json(...run, "First");
  expect((await cli("send", id.slice(0, 8), "Second")).stderr).toContain(`teamloom resume ${id.slice(0, 8)}`);
  expect((await json("resume")).output).toBe("Heard: Second");
});

test("a completed run goes on for a message to a teammate, with no leader call to wait, or for a new check", async () => {
  const { cli, json, run, server } = await cliTeam({
    leader: ({ step, last }) => (step ? says(last) : calls("spawn_teammate", { name: "ann", prompt: "Think." })),
    mate: ({ step }) => says(`Thought ${step}.`),
  });
  await json(...run, "Go");
  const before = server.leader.requests.length;
  await json("resume");
  await json("send", "ann", "Think again.");
  expect((await json("resume")).output).toContain("Thought 1.");
  expect(server.leader.requests).toHaveLength(before + 1);
  const checked = await cli("resume", "--check", "exit 7", "--json");
  expect([checked.code, checked.json().reason]).toEqual([3, expect.stringContaining("exited with 7")]);
});

test("stop --all leaves the tasks blocked, and --max-calls pauses the run", async () => {
  const { start, json, run, server } = await cliTeam({
    leader: ({ step }) => (step ? says("Waiting.") : [task("a"), task("b")]),
    mate: hang,
  });
  const running = start([...run, "Go", "--max-calls", "4", "--json"]);
  await until(() => expect([server.leader.requests.length, server.mate.requests.length]).toEqual([2, 2]));
  await json("stop", "--all");
  const { board } = (await running.ended).json();
  expect(board.tasks.map(({ status }) => status)).toEqual(["blocked", "blocked"]);
  const again = await start(["resume", "More", "--json"]).ended;
  expect(again.json()).toMatchObject({ status: "paused", reason: expect.stringContaining("4 model calls") });
});

test("--agent-dir adds roles, and a project's allow rule needs --trust", async () => {
  const { cli, json, run, server, read } = await cliTeam({
    files: {
      "more roles/boss.md": "---\nname: boss\ndescription: Leads.\n---\nYou are the boss.",
      ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Bash(touch:*)"] } }),
    },
    leader: ({ step }) => (step ? says("Over.") : calls("bash", { command: "touch a" })),
  });
  const flags = ["Go", "--agent-dir", "more roles", "--agent", "Boss", ...ASKING];
  expect((await cli(...run, ...flags)).code).toBe(3);
  await json(...run, ...flags, "--trust");
  expect([read("a"), server.leader.requests[0].system]).toEqual(["", expect.stringContaining("You are the boss.")]);
});
