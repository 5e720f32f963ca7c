import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { History } from "./history.ts";

export function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

export const read = (root, path) => readFileSync(join(root, path), "utf8");

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=u", "-c", "user.email=u@example.com", ...args], {
    cwd,
    env: { PATH: process.env.PATH },
    encoding: "utf8",
    stdio: "pipe",
  });

export function commitAll(root) {
  git(root, "init", "-q");
  git(root, "add", "-A");
  git(root, "commit", "-qm", "start");
}

/** Nine numbered lines, with some replaced. */
export const lines = (replaced = {}) => [1, 2, 3, 4, 5, 6, 7, 8, 9].map((n) => `${replaced[n] ?? n}\n`).join("");

export function setUp(files, { folder = "project", home = "home" } = {}) {
  const top = realpathSync(mkdtempSync(join(tmpdir(), "history-")));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  const project = join(top, folder);
  mkdirSync(project, { recursive: true });
  write(project, files);
  const options = { project, stateHome: join(top, home), directory: join(top, home, "trees/1") };
  const history = new History(options);
  const span = async (work) => {
    const before = await history.snapshot();
    await work();
    return { before, after: await history.snapshot() };
  };
  return { top, project, options, history, span };
}
