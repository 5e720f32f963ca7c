import { setTimeout as sleep } from "node:timers/promises";
import { calls, type ScriptedModel, type ScriptRequest, type StepPart, says, scripted } from "../../testing.ts";
import { APPROACHES, type Approach } from "./approaches.ts";

// The script keeps no state and knows no result. Like a model, it has only its request, and reads its figures there.

const TARGET = "src/top.js";
/** The answer's table is Markdown, padded so that it reads in a terminal too. */
const COLUMN = 11;
const testOf = (file: string): string => `node test.js ${file}`;
const benchOf = (file: string): string => `node bench.js ${file}`;

/** Allows exactly the commands that the script runs, for machines without a sandbox. */
export const SCRIPT_RULES = [TARGET, ...APPROACHES.map(({ file }) => file)]
  .flatMap((file) => [testOf(file), benchOf(file)])
  .map((command) => `Bash(${command})`);

/** Plays the leader and all teammates. Each reply takes about `paceMs`, so that a person can follow. */
export function demoModel(paceMs = 600, beforeReply?: (signal: AbortSignal) => Promise<void>): ScriptedModel {
  const reply = async (request: ScriptRequest): Promise<StepPart[]> => {
    await beforeReply?.(request.signal);
    await sleep(paceMs * (0.6 + 0.8 * Math.random()), undefined, { signal: request.signal });
    return request.tools.includes("create_task") ? lead(request) : work(request);
  };
  return scripted(reply, { name: "demo" });
}

function lead({ step, last, messages }: ScriptRequest): StepPart[] {
  if (step === 0) return [calls("read", { file_path: "README.md" }), calls("read", { file_path: TARGET })];
  if (step === 1) return [...APPROACHES.map(exploreTask), ...APPROACHES.map(reviewTask)];
  const heard = messages.flatMap((message) => (message.role === "user" ? message.text : [])).join("\n");
  if (/T\d+ is blocked/.test(heard)) return [says("A task is blocked, so I cannot finish. Its note says why.")];
  if (!last.includes("The round is over")) return [says("Waiting for the team.")];

  const ranking = rank(heard);
  const [winner] = ranking;
  if (!winner?.passed) {
    const text = `No approach passed its review, so ${TARGET} stays as it is.`;
    return [says(text), calls("post", { kind: "decision", text })];
  }
  const adopted = measurementIn(heard, TARGET);
  return adopted ? [says(answer(winner, ranking, adopted))] : decide(winner, ranking);
}

function exploreTask({ name, idea, file }: Approach): StepPart {
  const description = `Write a faster top() in ${file}: ${idea}. Report the output of \`${testOf(file)}\` and \`${benchOf(file)}\`.`;
  return calls("create_task", { kind: "explore", title: `Try ${name}`, description, artifacts: [file] });
}

function reviewTask({ name, file }: Approach, index: number): StepPart {
  const description = `Rerun the tests and the benchmark of ${file}, and report your own figures.`;
  return calls("create_task", { kind: "review", title: `Review ${name}`, description, blocked_on: [`T${index + 1}`] });
}

interface Entry extends Approach {
  label: string;
  passed: boolean;
  authorMs: number;
  reviewerMs: number;
}

/** Those that passed their review come first, by the reviewer's timing. */
function rank(heard: string): Entry[] {
  const resultOf = (title: string): string =>
    new RegExp(`<tl:result of="T\\d+ ${title}".*\\n(.*)`).exec(heard)?.[1] ?? "";
  return APPROACHES.map((approach, index) => {
    const [own, review] = [resultOf(`Try ${approach.name}`), resultOf(`Review ${approach.name}`)];
    const [authorMs = Number.NaN, reviewerMs = Number.NaN] = [own, review].map(
      (text) => measurementIn(text, approach.file)?.ms,
    );
    return { ...approach, label: `T${index + 1}`, passed: review.startsWith("Passed"), authorMs, reviewerMs };
  }).sort((a, b) => Number(b.passed) - Number(a.passed) || a.reviewerMs - b.reviewerMs);
}

function decide(winner: Entry, ranking: Entry[]): StepPart[] {
  const figures = ranking.map(({ name, passed, reviewerMs }) => `${name} ${passed ? `${reviewerMs} ms` : "failed"}`);
  const text = `Use ${winner.name}, the fastest that passed its review: ${figures.join(", ")}.`;
  return [
    calls("post", { kind: "decision", text, task_ids: [winner.label] }),
    calls("create_task", {
      title: `Adopt ${winner.name}`,
      description: `Make ${TARGET} export the top() of ${winner.file}, and benchmark it.`,
      artifacts: [TARGET],
      check: testOf(TARGET),
    }),
  ];
}

function answer(winner: Entry, ranking: Entry[], { ms, sortMs }: Measurement): string {
  const headings = ["Approach", "Author", "Reviewer", "Tests"];
  const rows = ranking.map(({ name, passed, authorMs, reviewerMs }) => [
    name,
    `${authorMs.toFixed(3)} ms`,
    `${reviewerMs.toFixed(3)} ms`,
    passed ? "passed" : "failed",
  ]);
  return [
    `${TARGET} now uses ${winner.name}, and takes ${ms} ms where the full sort takes ${sortMs} ms.`,
    "",
    ...[headings, headings.map(() => "-".repeat(COLUMN)), ...rows].map(
      (row) => `| ${row.map((cell) => cell.padEnd(COLUMN)).join(" | ")} |`,
    ),
  ].join("\n");
}

function work({ opening, step, last }: ScriptRequest): StepPart[] {
  const [, job, name] = /<tl:task .*\n(Try|Review|Adopt) (\w+)/.exec(opening) ?? [];
  const approach = APPROACHES.find((one) => one.name === name);
  if (!approach) throw new Error("it knows only the demo's own tasks");
  const file = job === "Adopt" ? TARGET : approach.file;

  if (step === 0) return [calls("read", { file_path: job === "Try" ? "src/rank.js" : file })];
  if (step > 1) return [report(last, file)];
  const content = job === "Try" ? approach.code : `export { top } from "./${approach.name}.js";\n`;
  return [
    ...(job === "Review" ? [] : [calls("write", { file_path: file, content })]),
    calls("bash", { command: testOf(file) }),
    calls("bash", { command: benchOf(file) }),
  ];
}

function report(output: string, file: string): StepPart {
  const [, passed, total] = /(\d+) of (\d+) tests passed/.exec(output) ?? [];
  const measured = measurementIn(output, file);
  if (!total || !measured) return calls("update_task", { status: "blocked", note: `No figures came back: ${output}` });
  const summary = `${passed === total ? "Passed" : "Failed"} (${passed} of ${total} tests). ${measured.line}`;
  return calls("update_task", { status: "done", summary, confidence: "high" });
}

interface Measurement {
  line: string;
  ms: number;
  sortMs: number;
}

/** What bench.js printed for a file. */
function measurementIn(text: string, file: string): Measurement | undefined {
  const [line, ms, sortMs] = new RegExp(`${file}: ([\\d.]+) ms \\(full sort: ([\\d.]+) ms\\)`).exec(text) ?? [];
  return line === undefined ? undefined : { line, ms: Number(ms), sortMs: Number(sortMs) };
}
