import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { put, sandbox, setUp, skipSandbox } from "./workspace.fixture.ts";

test("locates every form of path, existing or not", async () => {
  const { workspace, root, home } = setUp();
  put(home, { "outside/deep/x": "" });
  symlinkSync("../outside/deep", join(root, "out"));
  symlinkSync("out/../new", join(root, "dangling"));
  symlinkSync("loop", join(root, "loop"));
  const real = async (path: string) => (await workspace.locate(path)).realPath;
  expect(await real("a/../b/c")).toBe(join(root, "b/c"));
  expect(await real("~/x")).toBe(join(home, "x"));
  expect(await real("out/a/b")).toBe(join(home, "outside/deep/a/b"));
  expect(await real("dangling")).toBe(join(home, "outside/new"));
  expect(await real("/workspace/a")).toBe(existsSync("/workspace") ? "/workspace/a" : join(root, "a"));
  await expect(real("loop")).rejects.toThrow("loop of symbolic links");
  expect([await workspace.exists("out/x"), await workspace.exists("dangling")]).toEqual([true, false]);
  expect(readFileSync(await workspace.keepOutput("long"), "utf8")).toBe("long");
});

test("a long-lived child has pipes, is recorded, and ends with the workspace", async () => {
  const { workspace, recorded } = setUp();
  const { child, identity, exited } = await workspace.start("cat", []);
  child.stdin.write("ping");
  expect(String(await once(child.stdout, "data"))).toBe("ping");
  expect([...recorded]).toEqual([identity]);
  await workspace.close();
  expect([await exited, recorded.size]).toEqual([null, 0]);
  await expect(workspace.start("cat", [])).rejects.toThrow("closed");
});

/** Beats from a grandchild for as long as that lives, which shows from outside a pid namespace too. */
const HEART = "sh -c 'while echo >> beats; do sleep 0.01; done' & until [ -s beats ]; do sleep 0.01; done";

async function expectNoBeats(root: string) {
  const before = statSync(join(root, "beats")).size;
  await sleep(150);
  expect(statSync(join(root, "beats")).size).toBe(before);
}

for (const [name, chosen, skip] of [
  ["without a sandbox", null, false],
  ["in the sandbox", sandbox, skipSandbox],
] as const) {
  describe.skipIf(skip)(name, () => {
    const beating = (root: string) =>
      expect.poll(() => existsSync(join(root, "beats")), { timeout: 30_000 }).toBe(true);

    test("gives input, both streams in order, and the exit code", async () => {
      const { run } = setUp(() => ({ sandbox: chosen }));
      const command = "cat /dev/stdin; echo b > /dev/stderr; echo $C; exit 4";
      expect(await run(command, { env: { C: "c" } })).toEqual({ exitCode: 4, timedOut: false, output: "b\nc\n" });
      expect(await run(command, { stdin: "a", separateStderr: true })).toMatchObject({ output: "a\n", stderr: "b\n" });
    });

    test("100 MB of output is clipped, and the whole is kept readable", async () => {
      const { run } = setUp(() => ({ sandbox: chosen }));
      const { output } = await run("echo start; yes | head -c 100000000; echo end", { outputLimit: 1_000 });
      const [note = "", count, file] = /\n\[… (\d+) .* in (\S+) …\]\n/.exec(output) ?? [];
      expect(output).toMatch(/^start\n.*end\n$/s);
      expect(output.length).toBeLessThanOrEqual(1_000);
      expect(output.length - note.length + Number(count)).toBe(100_000_010);
      expect((await run(`wc -c < ${file}`)).output.trim()).toBe("100000010");
    });

    test("commands get an allow-list of the environment, and no provider key under any name", async () => {
      const key = "made-up-key-0123456789";
      const env = { LANG: "C", OTHER: "x", MY_A: "1", MY_COPY: key, OPENAI_API_KEY: key };
      const passEnv = ["MY_*", "OPENAI_API_KEY"];
      const { run } = setUp((HOME) => ({ sandbox: chosen, env: { HOME, ...env }, passEnv, extraEnv: { E: "2" } }));
      expect((await run("echo $LANG $OTHER $MY_A $MY_COPY $OPENAI_API_KEY $E")).output).toBe("C 1 2\n");
    });

    test("a command does nothing until it is recorded", async () => {
      const started = () => sleep(150).then(() => Promise.reject(new Error("disk full")));
      const { run, root } = setUp(() => ({ sandbox: chosen, processes: { started, ended() {} } }));
      await expect(run("touch x")).rejects.toThrow("disk full");
      expect(readdirSync(root)).toEqual([]);
    });

    test.for(["", ...(process.platform === "linux" ? ["setsid"] : [])])(
      "background children die with the command %s",
      async (prefix) => {
        const { run, root, recorded } = setUp(() => ({ sandbox: chosen }));
        expect((await run(`${prefix} ${HEART}`)).exitCode).toBe(0);
        await expectNoBeats(root);
        expect(recorded.size).toBe(0);
      },
    );

    test("a timeout kills the command", async () => {
      const { run } = setUp(() => ({ sandbox: chosen }));
      expect(await run("trap '' TERM; sleep 99", { timeoutMs: 100 })).toMatchObject({ timedOut: true, exitCode: 137 });
    });

    test.for(["abort", "close"])("%s leaves no process behind", async (how) => {
      const { run, root, workspace } = setUp(() => ({ sandbox: chosen }));
      const stop = new AbortController();
      const rejected = expect(run(`${HEART}; wait`, { signal: stop.signal })).rejects.toThrow(/aborted|closed/);
      await beating(root);
      if (how === "abort") stop.abort();
      else await workspace.close();
      await rejected;
      await expectNoBeats(root);
      expect(readdirSync(root)).toEqual(["beats"]);
    });

    test("commands die with an owner that is killed, and the next owner tidies up", async () => {
      const { root, options, confinement, workspace } = setUp(() => ({ sandbox: chosen }));
      const script = `
        const { runnerImport } = await import("vite");
        const load = async (name) => (await runnerImport(${JSON.stringify(import.meta.dirname)} + name)).module;
        const [options, confinement, command] = JSON.parse(process.argv[1]);
        const { Workspace } = await load("/workspace.ts");
        options.sandbox &&= await (await load("/sandbox.ts")).probeSandbox();
        await new Workspace({ ...options, processes: { started() {}, ended() {} } })
          .run(command, { confinement, signal: new AbortController().signal, timeoutMs: 50000, outputLimit: 1000 });`;
      const input = JSON.stringify([options, confinement, `${HEART}; wait`]);
      const owner = spawn(process.execPath, ["--input-type=module", "-e", script, input], { stdio: "inherit" });
      onTestFinished(() => void owner.kill("SIGKILL"));
      await beating(root);
      owner.kill("SIGKILL");
      await once(owner, "exit");
      await expect.poll(() => expectNoBeats(root).then(() => true), { timeout: 10_000 }).toBe(true);
      await workspace.close();
      expect(readdirSync(root)).toEqual(["beats"]);
    });
  });
}
