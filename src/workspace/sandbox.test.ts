import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { History } from "./history/history.ts";
import { probeSandbox } from "./sandbox.ts";
import { put, sandbox, setUp, skipSandbox } from "./workspace.fixture.ts";
import { Workspace } from "./workspace.ts";

const git = (cwd: string, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd, stdio: "pipe" });

/** A command that prints those of `attempts` that succeed. */
const succeeding = (...attempts: string[]) =>
  `${attempts.map((attempt) => `(${attempt}) >/dev/null 2>&1 && echo "${attempt}"`).join("; ")}; true`;

test.runIf(process.platform === "linux")("a sandbox that is missing, broken or leaky is not used", async () => {
  const { home } = setUp();
  put(home, {
    "broken/bwrap": "#!/bin/sh\necho no namespaces >&2; exit 1",
    "leaky/bwrap": '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"',
  });
  const reason = async (name: string) => JSON.stringify(await probeSandbox({ PATH: join(home, name) }));
  expect(await reason("missing")).toContain("apt-get install bubblewrap");
  expect(await reason("broken")).toMatch(/no namespaces.*user namespaces/);
  expect(await reason("leaky")).toContain("a forbidden write went through");
});

describe.skipIf(skipSandbox)("bubblewrap", () => {
  test("shows the workspace and what is granted, and nothing else of the home folder", async () => {
    const { run, home, root, confinement } = setUp(() => ({ sandbox }));
    put(home, { ".ssh/key": "", ".teamloom/db": "", "docs/a": "", "data/a": "" });
    symlinkSync("../.ssh/key", join(root, "link"));
    Object.assign(confinement, { readable: [join(home, "docs")], writable: [join(home, "data")] });
    const allowed = ["touch a", "cat ~/docs/a", "touch ~/data/b", "touch /tmp/a", "touch ~/a"];
    const forbidden = ["cat ~/.ssh/key", "cat link", "cat ~/.teamloom/db", "touch ~/docs/b", "touch /a"];
    const { output } = await run(succeeding(...allowed, ...forbidden, `test -e /proc/${process.pid}/cwd/src`));
    expect(output.trim().split("\n")).toEqual(allowed);
    expect(["project/a", "data/b", "a"].map((path) => existsSync(join(home, path)))).toEqual([true, true, false]);
    if (!existsSync("/workspace")) expect((await run("ls /workspace/a")).exitCode).toBe(0);

    confinement.readOnly = true;
    expect((await run(succeeding("touch b", "touch ~/data/c", "cat a"))).output).toBe("cat a\n");
  });

  test("a link that a command could have made does not widen a grant", async () => {
    const { run, home, root, workspace } = setUp(() => ({ sandbox }));
    put(home, { ".ssh/key": "", "worktree/a": "" });
    symlinkSync("../.ssh", join(root, "node_modules"));
    const worktree = workspace.at(join(home, "worktree"), { readable: [join(root, "node_modules")] });
    expect((await run(succeeding("cat ~/.ssh/key", "cat a"), {}, worktree)).output).toBe("cat a\n");
  });

  test("hides a state folder that lies in the workspace, and shows a worktree only itself", async () => {
    const { run, workspace, stateHome, confinement } = setUp((home) => ({ sandbox, root: home }));
    put(stateHome, { db: "", "worktrees/a/x": "", "worktrees/b/x": "" });
    confinement.protectedPaths.push(stateHome);
    expect((await run(succeeding("cat .teamloom/db", "touch .teamloom/a", "touch a"))).output).toBe("touch a\n");
    const attempts = succeeding("cat ../b/x", "cat ../../db", "touch x");
    expect((await run(attempts, {}, workspace.at(join(stateHome, "worktrees/a")))).output).toBe("touch x\n");
  });

  test("protected paths are read-only whether or not they exist, and leave no litter", async () => {
    const { run, root, confinement } = setUp(() => ({ sandbox }));
    put(root, { ".claude/settings.json": "{}", "sub/x": "" });
    mkdirSync(join(root, ".a3s"));
    confinement.protectedPaths.push(...[".a3s", "sub/conf", "new/deep/conf"].map((path) => join(root, path)));
    const attempts = ["rm .claude/settings.json", "mv .claude c", "mkdir -p .git/hooks", "echo > .mcp.json"];
    const more = ["rmdir .mcp.json", "echo > sub/conf", "mv sub s", "echo > new/deep/conf"];
    expect((await run(succeeding(...attempts, ...more, "touch sub/y"))).output).toBe("touch sub/y\n");
    const left = readdirSync(root, { recursive: true }).sort();
    expect(left).toEqual([".a3s", ".claude", ".claude/settings.json", "sub", "sub/x", "sub/y"]);
  });

  test("nested repositories and agent files are read-only, but not packages or what commands made", async () => {
    const { run, root, confinement } = setUp(() => ({ sandbox }));
    put(root, { "a/b/.git/config": "", "a/.claude/x": "", "granted/.claude/x": "", "node_modules/p/.claude/x": "" });
    confinement.protects = (path) => !path.includes("/granted/");
    const forbidden = ["mkdir a/b/.git/hooks", "echo > a/.claude/x", "mv a/b a/c"];
    const allowed = ["touch a/b/x", "touch granted/.claude/y", "rm -r node_modules", "git init own"];
    expect((await run(succeeding(...forbidden, ...allowed))).output.trim().split("\n")).toEqual(allowed);
    expect((await run("rm -rf own")).exitCode).toBe(0);
  });

  test.each([true, false])("placeholders show in no status or snapshot (repository: %s)", async (isRepository) => {
    const { run, root, stateHome } = setUp(() => ({ sandbox }));
    put(root, { a: "" });
    if (isRepository) git(root, "init");
    const history = new History({ project: root, stateHome, directory: join(stateHome, "tree") });
    const before = await history.snapshot();
    const running = run("git status -s; until [ -e go ]; do sleep 0.01; done");
    await expect.poll(() => existsSync(join(root, ".mcp.json"))).toBe(true);
    expect(await history.snapshot()).toBe(before);
    if (isRepository) expect(String(git(root, "status", "-s"))).toBe("?? a\n");
    put(root, { go: "" });
    expect((await running).output).toMatch(isRepository ? /^\?\? a\n(\?\? go\n)?$/ : /not a git repository/);
  });

  test("a plain folder becomes a repository only outside the sandbox", async () => {
    const { run, root } = setUp(() => ({ sandbox }));
    expect((await run("git init")).output).toContain("Read-only file system");
    expect(readdirSync(root)).toEqual([]);
    await run("git init", { unsandboxed: true });
    expect(await run("git status -s")).toMatchObject({ exitCode: 0, output: "" });
  });

  test("git diff does not print a hidden file that is tracked", async () => {
    const { run, root, confinement } = setUp(() => ({ sandbox }));
    put(root, { ".env": "secret\n", "my keys/k": "secret\n", a: "1\n" });
    git(root, "init");
    git(root, "add", ".");
    git(root, "commit", "-m", "first");
    confinement.hidden = [`${root}/.env`, `${root}/my keys/**`];
    const { output } = await run("echo 2 > a; git status -s; git diff HEAD | grep -e secret -e ^+2");
    expect(output).toBe(" M a\n+2\n");
  });

  test("a command that ends does not lift the protection of one that goes on", async () => {
    const { run, root } = setUp(() => ({ sandbox }));
    const waitFor = (file: string) => `until [ -e ${file} ]; do sleep 0.01; done`;
    const first = run(waitFor("started"));
    const second = run(`touch started; ${waitFor("go")}; ${succeeding("mkdir -p .claude/agents")}`);
    await first;
    put(root, { go: "" });
    expect((await second).output).toBe("");
    expect(readdirSync(root).sort()).toEqual(["go", "started"]);
  });

  test("a protected path that is a link keeps its target and its place", async () => {
    const { run, root } = setUp(() => ({ sandbox }));
    put(root, { "config/a": "" });
    symlinkSync("config", join(root, ".claude"));
    expect((await run(succeeding("touch .claude/b", "touch config/b"))).output).toBe("");
    await run("rm .claude; mkdir .claude");
    expect(readlinkSync(join(root, ".claude"))).toBe("config");
  });

  test("hidden paths cannot be read, nor frozen ones changed", async () => {
    const { run, root, confinement } = setUp((home) => ({ sandbox, root: join(home, "my {app} (é)") }));
    const base = root.replace(/[{}()]/g, "\\$&");
    put(root, { ".env": "secret", "a/b/.env": "secret", "keys/k": "secret", "a/x.lock": "1", "vendor/v": "1" });
    confinement.hidden = [`${base}/**/.env`, `${base}/keys/**`];
    confinement.frozen = ["/**/*.lock", `${base}/vendor/**`, `${base}/absent`];
    const writes = ["echo > a/x.lock", "rm a/x.lock", "mv a z", "touch vendor/w", "echo > absent", "mv .env e"];
    const { output } = await run(succeeding("grep -r secret .", "touch keys/n", ...writes, "cat a/x.lock vendor/v"));
    expect(output).toBe("cat a/x.lock vendor/v\n");
    expect(readFileSync(join(root, ".env"), "utf8")).toBe("secret");
  });

  test("git works at the top of a repository, in a subfolder and in a linked worktree", async () => {
    const { run, root, home, options, confinement } = setUp(() => ({ sandbox }));
    put(root, { ".gitignore": "*.log", top: "1\n", "sub/a": "1\n" });
    git(root, "init");
    git(root, "add", ".");
    git(root, "commit", "-m", "first");
    git(root, "worktree", "add", join(home, "linked"));
    for (const [folder, file] of [
      [root, "sub/a"],
      [join(root, "sub"), "a"],
      [join(home, "linked"), "sub/a"],
    ] as const) {
      confinement.protectedPaths = [join(folder, ".git"), join(folder, ".mcp.json")];
      const command = `echo 2 > ${file}; touch x.log; git status -s; git diff | tail -1; ${succeeding("git add .")}`;
      expect((await run(command, {}, new Workspace({ ...options, root: folder }))).output).toBe(` M ${file}\n+2\n`);
    }
  });

  test("toolchains on PATH run, without what lies beside them", async () => {
    const folders = [".nvm/versions/v1/bin", ".cargo/bin", ".local/bin", ".pyenv/shims", "bin"];
    const { run, home } = setUp((HOME) => ({
      sandbox,
      env: { HOME, PATH: [...folders.map((folder) => join(HOME, folder)), "/usr/bin", "/bin"].join(":") },
    }));
    const printing = (file: string) => `#!/bin/sh\ncat ~/${file}`;
    put(home, {
      ".nvm/versions/v1/bin/a": printing(".nvm/versions/v1/lib/a"),
      ".nvm/versions/v1/lib/a": "a",
      ".cargo/bin/b": printing(".rustup/b"),
      ".rustup/b": "b",
      ".pyenv/shims/c": printing(".pyenv/versions/c"),
      ".pyenv/versions/c": "c",
      ".local/share/venv/bin/d": printing(".local/share/venv/pyvenv.cfg"),
      ".local/share/venv/pyvenv.cfg": "d",
      ...Object.fromEntries([".local/bin/x", "bin/x"].map((path) => [path, ""])),
      ...Object.fromEntries([".cargo/credentials.toml", ".local/share/k", "lib/k"].map((path) => [path, "secret"])),
    });
    symlinkSync("../share/venv/bin/d", join(home, ".local/bin/d"));
    expect((await run("a; b; c; d; grep -r secret ~")).output).toBe("abcd");
  });

  test("a command has its own loopback, and reaches the machine's only with network", async () => {
    const { run, home, root } = setUp(() => ({ sandbox }));
    put(home, { "p/package/package.json": '{"name":"dep","version":"1.0.0","main":"i.js"}', "p/package/i.js": "" });
    const tarball = execFileSync("tar", ["cz", "package"], { cwd: join(home, "p") });
    const registry = createServer(({ url }, response) => {
      const versions = { "1.0.0": { name: "dep", version: "1.0.0", dist: { tarball: `${origin}/dep.tgz` } } };
      response.end(url === "/dep.tgz" ? tarball : JSON.stringify({ name: "dep", versions }));
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void registry.close());
    await once(registry, "listening");
    const origin = `http://127.0.0.1:${(registry.address() as AddressInfo).port}`;
    put(home, { ".npmrc": `registry=${origin}\n_authToken=secret` });
    put(root, {
      "package.json": '{"scripts":{"test":"node t.js"}}',
      "t.js": `require("dep"); const s = require("http").createServer((_, r) => r.end("pong")).listen(0, async () => {
        console.log(await (await fetch("http://localhost:" + s.address().port)).text()); process.exit() })`,
    });
    const install = "npm install dep --no-audit --fetch-retries=0";
    expect((await run(install)).output).toContain("ECONNREFUSED");
    expect((await run(install, { network: true })).output).toContain("added 1 package");
    expect((await run("npm -s test; grep -r secret ~ /run")).output).toBe("pong\n");
    expect(existsSync(join(home, ".npm"))).toBe(false);
  });
});
