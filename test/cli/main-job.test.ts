import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { calls, type ScriptRequest, says } from "../../src/testing.ts";
import { cliProject } from "../cli.fixture.ts";
import { aimockServer } from "../model-server.fixture.ts";
import { taskIn } from "../team.fixture.ts";

const BRIEF = "Fix the three failing modules and have each fix reviewed";
const MODULES = [
  { name: "add", broken: "a - b", fixed: "a + b", result: 9 },
  { name: "multiply", broken: "a / b", fixed: "a * b", result: 18 },
  { name: "larger", broken: "Math.min(a, b)", fixed: "Math.max(a, b)", result: 6 },
];
const FILES = Object.fromEntries(
  MODULES.flatMap(({ name, broken, result }) => [
    [`${name}.mjs`, `export default (a, b) => ${broken};\n`],
    [
      `${name}.test.mjs`,
      `import f from "./${name}.mjs";\nif (f(6, 3) !== ${result}) process.exit(1);\nconsole.log("passes");\n`,
    ],
  ]),
);
const KEYS = { ANTHROPIC_API_KEY: "made-up", OPENAI_API_KEY: "made-up", GEMINI_API_KEY: "made-up" };
// Without a sandbox, a command needs a rule.
const RUN = ["run", BRIEF, "--team", "on", "--allow", "Bash(node:*)", "--json"];

function leader({ step }: ScriptRequest) {
  if (step > 0) return says(step === 1 ? "Waiting for the team." : "All three are fixed and reviewed.");
  return [
    ...MODULES.map(({ name }) =>
      calls("create_task", {
        title: `Fix ${name}`,
        description: `Make ${name}.test.mjs pass.`,
        artifacts: [`${name}.mjs`],
      }),
    ),
    ...MODULES.map(({ name }, index) =>
      calls("create_task", {
        title: `Review ${name}`,
        description: "Run its test.",
        kind: "review",
        blocked_on: [`T${index + 1}`],
      }),
    ),
  ];
}

function teammate(request: ScriptRequest) {
  const number = Number(taskIn(request)?.slice(1));
  const { name, broken, fixed } = MODULES[(number - 1) % 3] ?? expect.unreachable();
  const runTest = calls("bash", { command: `node ${name}.test.mjs` });
  const file_path = `${name}.mjs`;
  const steps =
    number > 3
      ? [runTest]
      : [
          [calls("read", { file_path }), runTest],
          [calls("edit", { file_path, old_string: broken, new_string: fixed }), runTest],
        ];
  const status = request.last.includes("passes") ? "done" : "blocked";
  return steps[request.step] ?? calls("update_task", { status, summary: `${name} passes.`, note: request.last });
}

const everyone = (request: ScriptRequest) => (taskIn(request) ? teammate(request) : leader(request));

async function expectFixed(project: ReturnType<typeof cliProject>, ...flags: string[]) {
  const exitCodes = () =>
    MODULES.map(({ name }) => spawnSync("node", [`${name}.test.mjs`], { cwd: project.dir }).status);
  expect(exitCodes()).toEqual([1, 1, 1]);
  const { code, stderr, json } = await project.cli(...RUN, ...flags);
  expect(code, stderr).toBe(0);
  expect(exitCodes()).toEqual([0, 0, 0]);

  const { board, deliverables, ...result } = json();
  expect(result).toMatchObject({ status: "completed", output: "All three are fixed and reviewed.", denied: [] });
  expect(result.usage.calls).toBe(3 + 3 * 3 + 3 * 2);
  expect(deliverables.map(({ path }) => path).sort()).toEqual(["add.mjs", "larger.mjs", "multiply.mjs"]);
  expect(board.tasks.map(({ status }) => status)).toEqual(Array(6).fill("done"));
  for (const index of [0, 1, 2]) {
    expect(board.tasks[index + 3].owner_session_id).not.toBe(board.tasks[index].owner_session_id);
  }
}

test.each([
  ["anthropic/claude-sonnet-5-5", "", "/v1/messages"],
  ["openai/gpt-6.1-sol", "/v1", "/v1/responses"],
  ["openai-compatible/local", "/v1", "/v1/chat/completions"],
  ["google/gemini-3.8-flash", "/v1beta", ":streamGenerateContent"],
])("a team on %s fixes three failing modules and reviews each fix", async (model, base, path) => {
  const server = await aimockServer(everyone);
  await expectFixed(cliProject(FILES, KEYS), "--model", model, "--base-url", server.url + base);
  expect(server.paths()).toEqual([expect.stringContaining(path)]);
});

test("the leader and its teammates work on two endpoints with different protocols", async () => {
  const [first, second] = [await aimockServer(leader), await aimockServer(teammate)];
  const project = cliProject(FILES, { ANTHROPIC_API_KEY: "made-up", ANTHROPIC_BASE_URL: first.url });
  await expectFixed(project, "--teammate-model", "openai-compatible/local", "--base-url", `${second.url}/v1`);
  expect([first.paths(), second.paths()]).toEqual([["/v1/messages"], ["/v1/chat/completions"]]);
});
