// Times a session's set-up with 1,000 agent files, each time in a new process and with its imports.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const FILES = 1000;
const RUNS = 7;

const sentence = "Read the tide tables for each port and report what the next change will be. ";
const example = '<example>\\nContext: a port\\nuser: "High tide?"\\nassistant: "I will check."\\n</example>\\n';

// The forms of public agent files, with the costly ones more common than they are there.
const descriptions = [
  sentence.repeat(3),
  sentence.repeat(2),
  `Use this agent when: ${sentence} Examples:\\n${example.repeat(25)}`,
  JSON.stringify(sentence + example.repeat(12)),
  `|\n  ${sentence}\n  ${sentence}`,
  `${sentence}Examples:\n${example.replaceAll("\\n", "\n").repeat(3).trim()}`,
];
const toolLists = [
  "tools: Read, Write, MultiEdit, Bash, Grep, Glob, Task, TodoWrite\n",
  "tools: Read, Grep, Glob, Bash(make:*), mcp__charts__*\n",
  "",
  'tools: ["Read", "Grep", "WebFetch"]\n',
  "tools:\n  - Read\n  - Edit\ndisallowedTools: Bash(git push*)\n",
];

function agentFile(index) {
  const description = descriptions[index % descriptions.length];
  const tools = toolLists[index % toolLists.length];
  const body = `## Part\n\n${`- ${sentence}\n`.repeat(9)}\n`.repeat(index % 100 === 0 ? 120 : 10);
  const text = `---\nname: agent-${index}\ndescription: ${description}\n${tools}model: sonnet\ncolor: blue\n---\n${body}`;
  return index % 4 === 0 ? text.replaceAll("\n", "\r\n") : text;
}

async function loadOnce(cwd) {
  const start = performance.now();
  const { Agent } = await import("../dist/index.js");
  const agent = new Agent({ model: "openai-compatible/unused", baseUrl: "http://unused.invalid" });
  const session = agent.session(cwd, { env: { HOME: join(cwd, "home") }, store: ":memory:", trust: "recorded" });
  const { definitions, problems } = await session.prepare();
  const ms = performance.now() - start;
  const files = definitions.roles.filter(({ source }) => source !== "built-in").length;
  return { ms, files, problems: problems.length };
}

function medianMs(cwd, expectedFiles) {
  const times = Array.from({ length: RUNS }, () => {
    const { ms, files, problems } = JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), cwd]));
    if (files !== expectedFiles || problems > 0) throw new Error(`Loaded ${files} files with ${problems} problems.`);
    return ms;
  });
  return Math.round(times.sort((a, b) => a - b)[Math.floor(RUNS / 2)]);
}

function compare(cwd) {
  console.log(`bare project: ${medianMs(cwd, 0)} ms`);
  for (let index = 0; index < FILES; index++) {
    const folder = join(cwd, ".claude/agents", `group-${index % 20}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `agent-${index}.md`), agentFile(index));
  }
  const ms = medianMs(cwd, FILES);
  console.log(`${FILES} agent files: ${ms} ms (median of ${RUNS})\n`);
}

if (process.argv[2]) console.log(JSON.stringify(await loadOnce(process.argv[2])));
else {
  const cwd = mkdtempSync(join(tmpdir(), "teamloom-bench-"));
  try {
    compare(cwd);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
