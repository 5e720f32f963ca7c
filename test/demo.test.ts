import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { LLMock } from "@copilotkit/aimock";
import { expect, onTestFinished, test } from "vitest";
import { BRIEF, copyProject } from "../src/cli/demo/project.ts";
import { demoTeam } from "../src/cli/demo/team.ts";
import { Agent } from "../src/index.ts";
import { scratch } from "./team.fixture.ts";

/** Runs the built CLI in a scratch folder, with temporary files beside it. */
function teamloom({ dir, home, env }: ReturnType<typeof scratch>, args: string[], more = {}) {
  const options = { cwd: dir, env: { ...env, TMPDIR: home, ...more } };
  return promisify(execFile)(process.execPath, [resolve("dist/cli/main.js"), ...args], options);
}

/** Runs the scripted team at full speed, on a copy of the project in which some files are replaced. */
async function play(files: Record<string, string>) {
  const dir = await copyProject();
  onTestFinished(() => rmSync(dir, { recursive: true }));
  for (const [path, text] of Object.entries(files)) writeFileSync(join(dir, path), text);
  const { agent, options } = demoTeam(undefined, 0);
  const session = new Agent(agent).session(dir, { ...options, env: scratch().env });
  const result = await session.send(BRIEF).finally(() => session.close());
  return { ...result, adopted: readFileSync(join(dir, "src/top.js"), "utf8") };
}

const benchFavouring = (first: string, second = "none") =>
  `const file = process.argv[2];
   console.log(file + ": " + (file.includes("${first}") ? 2 : file.includes("${second}") ? 5 : 11) + " ms (full sort: 99 ms)");`;

const testFailing = (name: string) =>
  `const fails = process.argv[2].includes("${name}");
   console.log((fails ? 7 : 8) + " of 8 tests passed");
   process.exitCode = Number(fails);`;

test("with no key, git or sandbox, and none of the user's own set-up, three approaches are measured and reviewed", async () => {
  const place = scratch();
  const bin = join(place.home, "bin");
  mkdirSync(bin);
  symlinkSync(process.execPath, join(bin, "node"));
  const trace = join(place.dir, "trace");
  place.settings({
    sandbox: { enabled: false },
    teammateModel: "nowhere/model",
    isolation: "worktree",
    permissions: { defaultMode: "plan" },
    hooks: { PreToolUse: [{ hooks: [{ type: "command", command: `: > ${trace}; exit 2` }] }] },
    mcpServers: { mine: { command: "/bin/sh", args: ["-c", `: > ${trace}`] } },
  });
  place.write("../home/.teamloom/agents/default.md", "---\nname: default\ndescription: Mine\ntools: Read\n---\nNo.");

  const { stdout, stderr } = await teamloom(place, ["demo", "--json"], { PATH: bin });
  const { status, session_id, board, output, denied } = JSON.parse(stdout);
  expect({ status, denied }).toEqual({ status: "completed", denied: [] });
  expect(stderr).toContain("The model in this demo is a script.");
  expect(readdirSync(place.dir)).toEqual([]);

  const reviews = board.tasks.slice(3, 6).map((review, index) => {
    const subject = board.tasks[index];
    expect([subject.kind, review.kind, review.blocked_on]).toEqual(["explore", "review", [subject.task_id]]);
    expect(review.owner_session_id).not.toBe(subject.owner_session_id);
    const [, name, ms] = /^Passed \(8 of 8 tests\)\. src\/(\w+)\.js: ([\d.]+) ms/.exec(review.outcome.summary) ?? [];
    return { name, ms: Number(ms), id: subject.task_id };
  });
  const [fastest] = reviews.toSorted((a, b) => a.ms - b.ms);
  expect(board.posts).toMatchObject([{ kind: "decision", task_ids: [fastest.id] }]);
  expect(output).toContain(`now uses ${fastest.name}`);

  const [, id] = /teamloom board (\w+)/.exec(stderr) ?? [];
  expect(session_id).toContain(id);
  expect((await teamloom(place, ["board", id])).stdout).toContain(`Adopt ${fastest.name}`);
});

test.each(["heap", "quickselect", "shortlist"])("%s wins where it measures fastest", async (name) => {
  const { status, output, adopted } = await play({ "bench.js": benchFavouring(name) });
  expect(status).toBe("completed");
  expect(output).toMatch(new RegExp(`now uses ${name}[\\s\\S]*${name}[ |]+2.000 ms[ |]+2.000 ms[ |]+passed`));
  expect(adopted).toContain(`./${name}.js`);
});

test("the fastest approach loses if it fails its tests, and nothing is adopted if all do", async () => {
  const one = await play({ "bench.js": benchFavouring("heap", "shortlist"), "test.js": testFailing("heap") });
  expect(one.output).toMatch(/now uses shortlist[\s\S]*heap.*failed/);
  const all = await play({ "bench.js": benchFavouring("heap"), "test.js": testFailing("src") });
  expect(all.output).toContain("No approach passed");
  expect(all.adopted).toBe(readFileSync("demo/src/top.js", "utf8"));
});

test("a benchmark that gives no figures leaves the run incomplete", async () => {
  expect(await play({ "bench.js": "throw new Error('broken')" })).toMatchObject({
    status: "incomplete",
    reason: expect.stringContaining("is blocked"),
  });
});

test("--model gives the same brief to that model, and grants it no command", async () => {
  const mock = new LLMock({ port: 0, host: "127.0.0.1" });
  const calling = (name: string, input: object) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
  mock.addFixture({
    match: { predicate: () => true },
    response: ({ messages }) => {
      const leads = messages[1].content === BRIEF;
      if (messages.length > 2)
        return leads ? { content: "Over." } : calling("update_task", { status: "done", summary: "No." });
      return leads
        ? calling("create_task", { title: "Time it", description: "Time it." })
        : calling("bash", { command: "node bench.js src/top.js" });
    },
  });
  await mock.start();
  onTestFinished(() => mock.stop());
  const place = scratch();
  place.settings({ sandbox: { enabled: false } });

  const args = ["demo", "--json", "--model", "openai-compatible/mock", "--base-url", `${mock.url}/v1`];
  const { code, stdout, stderr } = await teamloom(place, args).catch((error) => error);
  expect(code).toBe(3);
  expect(JSON.parse(stdout)).toMatchObject({
    output: "Over.",
    denied: [{ what: expect.stringContaining("bench.js") }],
  });
  expect(stderr).not.toContain("script");
  await expect(teamloom(place, ["demo", "--base-url", mock.url])).rejects.toMatchObject({ code: 2 });
});
