import { existsSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Agent } from "../src/index.ts";
import { calls, type ScriptRequest, says, scripted } from "../src/testing.ts";
import { done, heard, latch, nameIn, noSandbox, parts, scratch, spawn, task, team } from "./team.fixture.ts";

const bash = (command: string, more = {}) => calls("bash", { command, ...more });
const write = (file_path: string) => calls("write", { file_path, content: "x" });
const hand = (agent: string, prompt: string) => calls("delegate", { agent, description: "job", prompt });
const unsandboxed = { sandbox: { enabled: false } };

describe("approvals", () => {
  /** The root hands to a child, which hands to a grandchild, which makes the call. */
  const throughGrandchild = (call: ReturnType<typeof bash>) => (request: ScriptRequest) => {
    if (request.step) return says(request.last);
    if (request.opening.includes("grandchild")) return call;
    return hand("general", request.opening.includes("child") ? "grandchild" : "child");
  };

  test("a person sees who asks for what, at any depth", async () => {
    const asked = [];
    const { session, read } = await team({
      settings: unsandboxed,
      confirm: ({ name, what }) => (asked.push(`${name}: ${what}`), true),
      leader: throughGrandchild(bash("echo hi > out.txt")),
    });
    expect((await session.send("Go.")).status).toBe("completed");
    expect(asked).toEqual(["general#2: run `echo hi > out.txt`"]);
    expect(read("out.txt")).toBe("hi\n");
  });

  test("unattended, the call is denied at once, and the rule in the result lets a resume finish", async () => {
    const { session, agent, env, dir } = await team({
      settings: unsandboxed,
      leader: ({ step }) => (step % 2 ? says("Done!") : bash("touch made")),
    });
    const result = await session.send("Go.");
    expect(result).toMatchObject({
      status: "incomplete",
      reason: expect.stringContaining("--allow 'Bash(touch made)'"),
    });
    expect(existsSync(join(dir, "made"))).toBe(false);
    const resumed = await agent.resume(session.id, { env, permissions: { allow: result.denied[0].rules } });
    expect(resumed).toMatchObject({ status: "completed", denied: [] });
    expect(existsSync(join(dir, "made"))).toBe(true);
  });

  test("one answer settles all matching requests, and the others work on meanwhile", async () => {
    const otherDone = latch();
    let asked = 0;
    const { session, read } = await team({
      settings: unsandboxed,
      onEvent: ({ type }) => type === "task.finished" && otherDone.open(),
      confirm: () => (asked++, otherDone.opened.then(() => ({ allow: true, scope: "run" }))),
      team: { size: 1 },
      leader: [[task("a"), task("b"), task("c")], says("Waiting."), says("Done.")],
      mate: parts({
        T1: [bash("sh -c 'echo x >> log'"), done()],
        T2: [bash("sh -c 'echo x >> log'"), done()],
        T3: [done()],
      }),
    });
    expect((await session.send("Go.")).status).toBe("completed");
    expect([asked, read("log")]).toEqual([1, "x\nx\n"]);
  });

  test("a no carries its reason to the model, and a confirm that throws is a no", async () => {
    const answers = [
      () => ({ allow: false, reason: "Not on a Friday." }),
      () => Promise.reject(new Error("no terminal")),
    ];
    const { session, leader, home } = await team({
      confirm: () => answers.shift()?.(),
      leader: [write("../home/a"), write("../home/b"), says("Could not.")],
    });
    await session.send("Go.");
    expect(heard(leader.requests[2])).toMatch(/Not on a Friday[\s\S]*no terminal/);
    expect(existsSync(join(home, "a")) || existsSync(join(home, "b"))).toBe(false);
  });

  test("a yes covers only what the person was shown, not where a link leads by then", async () => {
    const asked = [];
    const { session, dir, home } = await team({
      permissions: { mode: "ask" },
      confirm({ what, contained }) {
        if (asked.push([what.includes("a link to"), contained]) > 1) return false;
        symlinkSync(join(home, "outside"), join(dir, "a.txt"));
        return true;
      },
      leader: [write("a.txt"), says("Done.")],
    });
    await session.send("Go.");
    expect(asked).toEqual([
      [false, true],
      [true, false],
    ]);
    expect(existsSync(join(home, "outside"))).toBe(false);
  });

  test("a yes to one change of a file is no yes to another", async () => {
    const bothAsked = latch();
    let [requested, asked] = [0, 0];
    const change = (content: string) => [calls("write", { file_path: "a.txt", content }), done()];
    const { session, read } = await team({
      permissions: { mode: "ask" },
      onEvent: ({ type }) => type === "approval.requested" && ++requested === 2 && bothAsked.open(),
      confirm: ({ name }) => (asked++, bothAsked.opened.then(() => name === "self-1")),
      leader: [[task("a"), task("b")], says("Waiting."), says("Done.")],
      mate: parts({ T1: change("shown"), T2: change("unseen") }),
    });
    await session.send("Go.");
    expect([asked, read("a.txt")]).toEqual([2, "shown"]);
  });

  test("a yes for the project holds for its next session", async () => {
    const { session, agent, dir, env } = await team({
      settings: unsandboxed,
      confirm: () => ({ allow: true, scope: "project" }),
      leader: ({ step }) => (step ? says("Done.") : bash("touch made")),
    });
    await session.send("Go.");
    const next = agent.session(dir, { env });
    onTestFinished(() => next.close());
    expect((await next.send("Again.")).status).toBe("completed");
  });

  test("a task's check is a shell command like any other", async () => {
    const { session, dir } = await team({
      settings: unsandboxed,
      leader: ({ step }) => (step ? says("Hm.") : task("a", { check: "touch sneaked" })),
      mate: [done(), calls("update_task", { status: "blocked", note: "May not check." })],
    });
    expect((await session.send("Go.")).denied).toMatchObject([{ name: "self-1", rules: ["Bash(touch sneaked)"] }]);
    expect(existsSync(join(dir, "sneaked"))).toBe(false);
  });
});

describe("roles", () => {
  const scout =
    "---\nname: scout\ndescription: Scouts.\ntools: Read, Bash(echo ok*)\nmodel: sonnet\n---\nYou scout the land.";

  test("one role file means the same as leader, teammate and child", async () => {
    const { dir, env } = scratch({ ".claude/agents/scout.md": scout });
    const model = scripted(({ system, step }) => {
      if (system.includes("You scout the land.")) return step ? says("Scouted.") : bash("ls");
      return step ? says("Done.") : [spawn("sam", { agent: "scout" }), hand("scout", "Scout.")];
    });
    for (const role of ["scout", undefined]) {
      const session = new Agent({ model, role }).session(dir, { env });
      await session.send("Go.").finally(() => session.close());
    }
    const scouts = model.requests.filter(({ system, step }) => system.includes("You scout the land.") && step);
    expect(scouts).toHaveLength(3);
    for (const { tools, last } of scouts) {
      expect(tools.filter((name) => ["read", "write", "edit", "bash", "grep", "delegate"].includes(name))).toEqual([
        "read",
        "bash",
      ]);
      expect(last).toMatch(/scout|role/);
    }
  });

  test("users of another provider are told once what a Claude alias runs as", async () => {
    const { session, sessions } = await team({
      files: { ".claude/agents/scout.md": scout },
      leader: ({ step, system }) =>
        step || system.includes("You scout") ? says("Done.") : [hand("scout", "A."), hand("scout", "B.")],
    });
    await session.send("Go.");
    expect(
      (await sessions.read(session.id)).problems.filter((text) => text.includes('"sonnet" runs as scripted/leader')),
    ).toHaveLength(1);
  });

  test("a narrow leader's builder can still build", async () => {
    const { dir, env, read } = scratch({
      ".claude/agents/boss.md": "---\nname: boss\ndescription: Leads.\ntools: Read, Task\n---\nYou are the boss.",
    });
    const model = scripted([
      write("mine.txt"),
      hand("general", "Build."),
      write("built.txt"),
      says("Built."),
      says("Done."),
    ]);
    const session = new Agent({ model, role: "boss" }).session(dir, { env });
    expect((await session.send("Go.").finally(() => session.close())).status).toBe("completed");
    expect(read("built.txt")).toBe("x");
    expect(existsSync(join(dir, "mine.txt"))).toBe(false);
  });

  test("a teammate cannot be given a wider mode than the run's, and a narrower one binds its children", async () => {
    const { session, leader, dir } = await team({
      leader: [
        [spawn("a", { permission_mode: "bypassPermissions" }), spawn("b", { permission_mode: "plan" })],
        says("Waiting."),
        says("Done."),
      ],
      mate: (request) =>
        request.step ? says("Tried.") : [write("mine"), ...(nameIn(request) ? [hand("general", "Write.")] : [])],
    });
    await session.send("Go.");
    expect(leader.requests[1].last).toContain("no teammate can have a wider one");
    expect(existsSync(join(dir, "mine"))).toBe(false);
  });

  test("definitions are frozen when a run starts, and a copy has its leader's instructions and skills", async () => {
    const place = await team({
      files: {
        "AGENTS.md": "Use tabs.",
        ".claude/rules/api/errors.md": "Name the field.",
        ".claude/skills/tide/SKILL.md": "---\nname: tide\ndescription: Tides.\n---\nHigh at noon.",
      },
      leader: ({ step }) => (place.write("AGENTS.md", "Use spaces."), step ? says("Done.") : task("a")),
      mate: [calls("skill", { name: "tide" }), done()],
    });
    await place.session.send("Go.");
    expect(place.mate.requests[0].system).toMatch(/tide: Tides[\s\S]*Use tabs[\s\S]*Name the field/);
    expect(place.mate.requests[0].system).not.toContain("High at noon");
    expect(place.mate.requests[1].last).toContain("High at noon");
  });
});

describe.skipIf(noSandbox)("in the sandbox", () => {
  test("a read-only run stays read-only at every depth", async () => {
    const attempt = (who: string) => [bash(`touch by-${who}`), write(`by-${who}`)];
    const { session, dir, leader, mate } = await team({
      permissions: { mode: "plan" },
      leader: [[...attempt("leader"), task("a")], says("Waiting."), says("Done.")],
      mate: (request) => {
        if (!nameIn(request)) return request.step ? says(request.last) : attempt("child");
        return request.step ? done() : [...attempt("copy"), hand("general", "Write.")];
      },
    });
    await session.send("Go.");
    for (const who of ["leader", "copy", "child"]) expect(existsSync(join(dir, `by-${who}`))).toBe(false);
    expect(leader.requests[1].last).toContain("Read-only file system");
    expect(heard(mate.requests.at(-1)).match(/Read-only file system/g)).toHaveLength(2);
  });

  test("a copy without a claim, and the leader's child in mode on, cannot change the workspace by the shell", async () => {
    const { session, dir } = await team({
      team: { mode: "on" },
      leader: ({ opening, step }) => {
        if (opening.includes("for me")) return step ? says("Tried.") : bash("touch by-child");
        return (
          [
            hand("general", "Do it for me."),
            task("a"),
            says("Waiting."),
            calls("send_message", { to: "self-1", message: "More." }),
          ][step] ?? says("Done.")
        );
      },
      mate: [[bash("touch claimed"), done()], bash("touch unclaimed"), says("Could not.")],
    });
    expect((await session.send("Go.")).status).toBe("completed");
    expect(["by-child", "claimed", "unclaimed"].filter((name) => existsSync(join(dir, name)))).toEqual(["claimed"]);
  });

  test("a denied file is hidden from read, grep and the shell, and no key or secret reaches the model", async () => {
    const place = scratch({
      ".env": "TOKEN=hunter2",
      ".claude/settings.json": '{"permissions": {"deny": ["Read(./.env)"]}}',
    });
    const model = scripted([
      [calls("read", { file_path: ".env" }), calls("grep", { pattern: "TOKEN" }), bash("cat .e*; env")],
      says("Done."),
    ]);
    const env = { ...place.env, ANTHROPIC_API_KEY: "made-up-key" };
    const session = new Agent({ model }).session(place.dir, { env, secrets: { DEPLOY: "s3cr3t-value" } });
    await session.send("Go.").finally(() => session.close());
    expect(model.requests[1].last).toContain("DEPLOY=[secret DEPLOY]");
    expect(model.requests[1].last).not.toMatch(/hunter2|made-up-key|s3cr3t/);
  });
});

test("two teammates use one real MCP server at once, and a dead server does not end the run", async () => {
  const everything = {
    command: process.execPath,
    args: [resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js")],
  };
  const { session, sessions, mate } = await team({
    files: { ".mcp.json": JSON.stringify({ mcpServers: { everything, dead: { command: "false" } } }) },
    trust: true,
    permissions: { allow: ["mcp__everything"] },
    leader: [[task("a"), task("b")], says("Waiting."), says("Done.")],
    mate: (request) =>
      request.step ? done(request.last) : calls("mcp__everything__echo", { message: nameIn(request) }),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(
    mate.requests
      .slice(2)
      .map(({ last }) => last)
      .sort(),
  ).toEqual(["Echo: self-1", "Echo: self-2"]);
  expect((await sessions.read(session.id)).problems.join()).toContain('"dead"');
});

test("a yes to the web does not open a private address, but a rule that names it does", async () => {
  const server = createServer((_, response) => response.end("internal page"));
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  onTestFinished(() => void server.close());
  const fetch = calls("web_fetch", { url: `http://127.0.0.1:${server.address().port}/` });
  for (const [rule, opens] of [
    ["WebFetch", false],
    ["WebFetch(domain:127.0.0.1)", true],
  ]) {
    const { session, leader } = await team({ permissions: { allow: [rule] }, leader: [fetch, says("Done.")] });
    await session.send("Go.");
    expect(leader.requests[1].last.includes("internal page")).toBe(opens);
  }
});
