import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, says } from "../../src/testing.ts";
import { serve } from "../../src/tools/web/loopback.fixture.ts";
import { cliTeam, sleeper, until } from "../cli.fixture.ts";
import { STALL } from "../model-server.fixture.ts";
import { hang, taskIn } from "../team.fixture.ts";

const task = (title: string) => calls("create_task", { title, description: `Do ${title}.` });
const done = calls("update_task", { status: "done", summary: "Done." });
const bash = (command: string) => calls("bash", { command });

/** With no sandbox to take a killed run's commands down, whatever is left is Teamloom's to find. */
const UNSANDBOXED = { sandbox: { enabled: false } };
const BYPASS = ["--permission-mode", "bypassPermissions"];

test("after kill -9 mid-stream, finished work is not repeated and the half-received reply never runs", async () => {
  let killed = false;
  const { start, json, run, server, dir } = await cliTeam({
    leader: [[task("quick"), task("slow")], says("Waiting."), says("Both are in.")],
    mate: (request) =>
      taskIn(request) === "T1" || killed
        ? done
        : [calls("write", { file_path: "half.txt", content: "x" }), says("Half"), STALL],
  });
  const first = start([...run, "Go", "--team", "on", "--stream-json"]);
  await Promise.all([first.printed("T1   done"), first.printed("Waiting.")]);
  await until(() => expect(first.seen.stdout).toContain('"text":"Half"'));
  await first.kill("SIGKILL");
  killed = true;

  expect(await json("sessions")).toMatchObject([{ status: "paused", live: false }]);
  const { output, board } = await json("resume");
  expect(output).toBe("Both are in.");
  expect(board.members.map(({ name }) => name)).toEqual(["leader", "self-1", "self-2"]);
  expect(board.tasks.map(({ claim_generation }) => claim_generation)).toEqual([1, 1]);
  expect(server.mate.requests.map(taskIn).sort()).toEqual(["T1", "T2", "T2"]);
  expect(existsSync(join(dir, "half.txt"))).toBe(false);
});

test("after kill -9 mid-tool, the leftovers are killed and no command runs twice", async () => {
  const { command, count } = sleeper();
  const { start, json, run, server, read } = await cliTeam({
    settings: UNSANDBOXED,
    leader: [
      [bash("echo first >> log"), bash(`echo second >> log; ${command}`), bash("echo third >> log")],
      says("Over."),
    ],
  });
  const first = start([...run, "Go", ...BYPASS]);
  await until(() => expect(count()).toBe(1));
  await first.kill("SIGKILL");

  expect((await json("resume")).status).toBe("completed");
  expect(count()).toBe(0);
  expect(read("log")).toBe("first\nsecond\nthird\n");
  expect(server.leader.requests[1]?.last).toContain("unknown");
});

test("after kill -9 between two parallel results, only the missing one is fetched again", async () => {
  const fetched: string[] = [];
  const site = await serve((request, response) => {
    fetched.push(request.url ?? "");
    if (fetched.filter((url) => url === "/slow").length === 1 && request.url === "/slow") return;
    response.writeHead(200, { "content-type": "text/plain" }).end(`page ${request.url}`);
  });
  const { start, json, run, server } = await cliTeam({
    leader: [["/slow", "/fast"].map((path) => calls("web_fetch", { url: site.url + path })), says("Read both.")],
  });
  const first = start([...run, "Go", "--allow", "WebFetch(domain:127.0.0.1)", "--stream-json"]);
  await until(() => expect([first.seen.stdout.includes("page /fast"), fetched.length]).toEqual([true, 2]));
  await first.kill("SIGKILL");

  expect((await json("resume")).output).toBe("Read both.");
  expect(fetched.sort()).toEqual(["/fast", "/slow", "/slow"]);
  expect(server.leader.requests[1]?.last).toMatch(/page \/slow.*page \/fast/s);
});

test.each([
  ["SIGINT", 130, {}],
  ["SIGINT", 130, UNSANDBOXED],
  ["SIGTERM", 3, UNSANDBOXED],
  ["SIGHUP", 3, UNSANDBOXED],
] as const)(
  "%s pauses the run with exit code %i and leaves no grandchild, with settings %j",
  async (signal, exit, settings) => {
    const { command, count } = sleeper();
    const { start, run } = await cliTeam({
      settings,
      leader: [task("sleep"), says("Waiting.")],
      mate: [bash(command)],
    });
    const running = start([...run, "Go", ...BYPASS, "--json"]);
    await until(() => expect(count()).toBe(1));
    const { code, json, stderr } = await running.kill(signal);
    expect({ code, status: json().status, left: count() }).toEqual({ code: exit, status: "paused", left: 0 });
    expect(stderr).toContain("Resume with: teamloom resume");
  },
);

test("a session that is running is not started twice, undone or deleted", async () => {
  const { start, cli, json, run, server } = await cliTeam({ leader: hang });
  start([...run, "Go"]);
  await until(() => expect(server.leader.requests).toHaveLength(1));
  const [{ session_id: id, live }] = await json("sessions");
  const refusals = await Promise.all([cli("resume"), cli("undo"), cli("delete", id)]);
  expect(live).toBe(true);
  expect(refusals.map(({ code }) => code)).toEqual([2, 2, 3]);
  for (const { stderr } of refusals) expect(stderr).toContain("already running");
  expect(server.leader.requests).toHaveLength(1);
});

test.each(["at once", "after a resume"])("undo after kill -9 keeps the user's later edits, %s", async (when) => {
  let killed = false;
  const edit = calls("edit", { file_path: "both.txt", old_string: "top", new_string: "run" });
  const { start, json, run, server, dir, read, write } = await cliTeam({
    files: { "both.txt": "top\n\n\n\nend\n", "mine.txt": "old\n", "gone.txt": "kept\n" },
    leader: (request) => {
      if (request.step === 0) return [edit, bash("echo made > shell.txt; rm gone.txt")];
      if (!killed) return hang(request);
      return request.step === 1 ? calls("write", { file_path: "late.txt", content: "x" }) : says("Done.");
    },
  });
  const first = start([...run, "Go", ...BYPASS]);
  await until(() => expect(server.leader.requests).toHaveLength(2));
  await first.kill("SIGKILL");
  killed = true;
  write("both.txt", "run\n\n\n\nuser\n");
  write("mine.txt", "new\n");
  write("added.txt", "mine\n");
  if (when === "after a resume") await json("resume");

  expect((await json("diff")).patch).not.toMatch(/mine|user/);
  await json("undo");
  expect(readdirSync(dir).sort()).toEqual(["added.txt", "both.txt", "gone.txt", "mine.txt"]);
  expect([read("both.txt"), read("mine.txt")]).toEqual(["top\n\n\n\nuser\n", "new\n"]);
});
