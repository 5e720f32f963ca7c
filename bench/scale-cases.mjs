// The large cases. Each checks that the work was done. scale-trial.mjs has what their `run` is given.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withApi } from "./api.mjs";
import { KILOBYTE, order, REPORT, times } from "./workloads.mjs";

const MODELS = [
  "anthropic/claude-sonnet-4-5",
  "openai/gpt-5",
  "google/gemini-2.5-pro",
  "openrouter/openai/gpt-5",
  "ollama/bench-model",
  "openai-compatible/bench-model",
];

const read = (offset, limit) => ["read", { file_path: "notes.txt", offset, limit }];
const posting = (tasks, id) => [
  times(tasks, (at) => ["create_task", { title: `Part ${at}`, description: order(`${id}.${at}`) }]),
];
const NOTES = `${KILOBYTE.slice(0, 99)}\n`.repeat(300);
const EVENTS_PER_TASK = 250;

export const SCRIPTS = {
  steps: [...times(5, (step) => [read(10 * step + 1, 10)]), REPORT],
  busy: [...times(10, (step) => times(24, (call) => read(24 * step + call + 1, 1))), REPORT],
  pair: posting(2, "part"),
  grep: [[["grep", { pattern: "needle" }]]],
  glob: [[["glob", { pattern: "**/*7.ts" }]]],
  write: [[["write", { file_path: "first.txt", content: "new\n" }]]],
  rewrite: [[["write", { file_path: "second.txt", content: "new\n" }]]],
  bash: [[["bash", { command: "ls" }]]],
  isolated: [[["write", { file_path: "third.txt", content: "new\n" }]], REPORT],
  flood: [[["bash", { command: "cat output.txt" }]]],
  skim: [[["read", { file_path: "output.txt", offset: 90_000, limit: 10 }]]],
};

const tasksOf = (count, id) => times(count, (at) => ({ title: `Part ${at}`, description: order(`${id}.${at}`) }));

/** Does some work in a session, and closes it. It must complete, and no tool call may fail. */
async function complete(open, options, work) {
  const failures = [];
  const onEvent = ({ type, result }) => type === "tool.finished" && result.isError && failures.push(result.text);
  const session = open({ ...options, onEvent });
  const { status, reason } = await work(session).finally(() => session.close());
  assert.equal(status, "completed", reason);
  assert.deepEqual(failures.slice(0, 1), []);
  return session.id;
}

async function inBatches(count, work) {
  for (let done = 0; done < count; done += 50) await Promise.all(times(50, work));
}

async function journal(size, { dir, open, time, cli, sessions }) {
  writeFileSync(join(dir, "notes.txt"), "A note.\n".repeat(EVENTS_PER_TASK));
  const tasks = tasksOf(size / EVENTS_PER_TASK, "busy");
  const id = await time("Run it", () => complete(open, {}, ({ board }) => board.run(tasks)));
  await time("Resume it with a follow-up", () => complete(open, { sessionId: id }, (one) => one.send(order("more"))));
  await time("Read every event", async () => {
    let events = 0;
    for await (const _ of sessions.replay(id)) events++;
    assert(events >= size, `Only ${events} events.`);
  });
  await time("Read the board", () => sessions.board(id));
  await cli("resume ID MESSAGE", "resume", id, order("again"));
  await cli("events --json", "events", id, "--json");
  await cli("board", "board", id);
  await time("Delete it", () => sessions.delete(id));
}

async function catalogue(size, { open, time, cli, sessions }) {
  const enqueue = async () => {
    const session = open({ folder: false });
    await session.enqueue(order("queued")).finally(() => session.close());
  };
  await time("Create them", () => inBatches(size, enqueue));
  await time("List the newest 100", () => sessions.list());
  const all = await time("List all", () => sessions.list({ limit: size }));
  assert.equal(all.length, size);
  await time("Find one by a prefix", () => sessions.find(all.at(-1).session_id.slice(0, 12)));
  await time("Run one more", () => complete(open, { folder: false }, (session) => session.send(order("one"))));
  await cli("sessions --all", "sessions", "--all");
  await time("Delete one", () => sessions.delete(all[0].session_id));
}

async function protocols(size, { dir, open, time }) {
  writeFileSync(join(dir, "notes.txt"), NOTES);
  for (const model of MODELS) {
    const run = (count) => complete(open, { model }, ({ board }) => board.run(tasksOf(count, "steps")));
    await run(8);
    await time(`\`${model.split("/")[0]}\``, () => run(size));
  }
}

async function jobs(size, { open, time }) {
  const lane = (at) => ({ agent: "default", prompt: order(`lane${at}`) });
  const session = open();
  const succeed = async (work) => assert.equal((await work).flat().filter(({ success }) => success).length, size);
  // One call takes up to 1,000.
  const thirds = (start) => Promise.all(times(3, () => start(times(size / 3, lane))));
  await time("`parallel`", () => succeed(thirds((lanes) => session.parallel(lanes))));
  const next = open();
  await time("`pipeline`", () => succeed(thirds((lanes) => next.pipeline(lanes, [({ item }) => item]))));
  await Promise.all([session.close(), next.close()]);
}

async function turns(size, { open, time }) {
  await complete(open, {}, async (session) => {
    const talk = async (from, to) => {
      for (let turn = from; turn < to; turn++)
        assert.equal((await session.send(order(`turn${turn}`))).status, "completed");
    };
    await time("All but the last turn", () => talk(0, size - 1));
    return time("The last turn", () => session.send(order("last")));
  });
}

async function repository(size, { dir, open, time, sessions }) {
  for (let file = 0; file < size; file++) {
    const folder = join(dir, `package-${file % 50}`, `module-${file % 1000}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${file}.ts`), `// ${file % 100 ? "hay" : "needle"} ${file}\n${KILOBYTE}\n`);
  }
  const git = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"];
  for (const args of ["init -q", "add .", "commit -qm files"])
    execFileSync("git", [...git, ...args.split(" ")], { cwd: dir });

  const options = { permissions: { allow: ["Bash"] } };
  const ask = (id) => complete(open, options, (session) => session.send(order(id)));
  await ask("warm-up");
  await time("A run with one `grep`", () => ask("grep"));
  await time("A run with one `glob`", () => ask("glob"));
  await time("A run with one `write`, and the first snapshot", () => ask("write"));
  const id = await time("Another such run", () => ask("rewrite"));
  await time("A run with one `bash`", () => ask("bash"));
  await time("A task in a worktree, merged", () =>
    complete(open, { isolation: "worktree" }, ({ board }) => board.run(tasksOf(1, "isolated"))),
  );
  await time("Diff", () => sessions.diff(id));
  assert.deepEqual((await time("Undo", () => sessions.undo(id))).reverted, ["second.txt"]);
}

async function output(size, { dir, open, time }) {
  writeFileSync(join(dir, ".gitignore"), "output.txt\n");
  for (let megabyte = 0; megabyte < size; megabyte++) {
    writeFileSync(join(dir, "output.txt"), NOTES.slice(0, 100).repeat(10_000), { flag: "a" });
  }
  const ask = (id) => complete(open, { permissions: { allow: ["Bash"] } }, (session) => session.send(order(id)));
  await ask("bash");
  await time("A command prints it", () => ask("flood"));
  await time("`read` of ten lines deep in it", () => ask("skim"));
}

async function finished(size, { open, time, figures }) {
  const options = { folder: false, team: { mode: "on" } };
  const teams = (count) => inBatches(count, () => complete(open, options, (session) => session.send(order("pair"))));
  const heapMb = () => {
    globalThis.gc();
    return process.memoryUsage().heapUsed / 2 ** 20;
  };
  await teams(100);
  const before = heapMb();
  await time("Run them", () => teams(size));
  figures["Heap MB still held"] = heapMb() - before;
}

function http(size, context) {
  const { time, figures } = context;
  return withApi(context, async ({ api, runTeam, rssMb }) => {
    await time("Run them", () => inBatches(size, () => runTeam(order("pair"))));
    const id = await time("Run one more", () => runTeam(order("pair")));
    await time("`GET /sessions`", () => api("/sessions"));
    await time("`GET /sessions/ID/board`", () => api(`/sessions/${id}/board`));
    figures["The server's MB afterwards"] = rssMb();
  });
}

export const CASES = {
  journal: { run: journal, size: 5000, unit: "events", bothStores: true },
  catalogue: { run: catalogue, size: 1000, unit: "sessions", bothStores: true },
  protocols: { run: protocols, size: 20, unit: "tasks" },
  jobs: { run: jobs, size: 300, unit: "jobs" },
  turns: { run: turns, size: 50, unit: "turns" },
  repository: { run: repository, size: 5000, unit: "files" },
  output: { run: output, size: 10, unit: "MB" },
  finished: { run: finished, size: 100, unit: "teams" },
  http: { run: http, size: 100, unit: "teams", bothStores: true },
};
