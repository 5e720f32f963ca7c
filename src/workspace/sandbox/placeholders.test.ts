import { existsSync, mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { currentProcess } from "../process-identity.ts";
import { setUp } from "../workspace.fixture.ts";
import { privateFolder } from "./enclosure.ts";
import { holdPlaceholders, sweepPlaceholders } from "./placeholders.ts";

const { signal } = new AbortController();

function age(file: string, seconds: number) {
  utimesSync(file, Date.now() / 1000 - seconds, Date.now() / 1000 - seconds);
}

function claimFromElsewhere(stateHome: string, claim: object) {
  const file = join(privateFolder(stateHome, "claims"), "elsewhere.json");
  writeFileSync(file, JSON.stringify({ owner: { ...currentProcess(), boot: "other", machine: "other" }, ...claim }));
  return file;
}

test("another machine's placeholder stays while its claim is fresh, and goes with it afterwards", () => {
  const { root, stateHome } = setUp();
  const placeholder = join(root, ".git");
  mkdirSync(placeholder, 0o1755);
  const claim = claimFromElsewhere(stateHome, { paths: [placeholder] });

  age(claim, 30);
  sweepPlaceholders(stateHome);
  expect([placeholder, claim].map(existsSync)).toEqual([true, true]);
  age(claim, 90);
  sweepPlaceholders(stateHome);
  expect([placeholder, claim].map(existsSync)).toEqual([false, false]);
});

test("a long command keeps its claim fresh", async () => {
  const { root, stateHome } = setUp();
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const release = await holdPlaceholders(stateHome, [join(root, ".git")], signal);
  const folder = privateFolder(stateHome, "claims");
  const claim = join(folder, readdirSync(folder)[0]);

  age(claim, 90);
  vi.advanceTimersByTime(10_000);
  await vi.waitFor(() => expect(statSync(claim).mtimeMs).toBeGreaterThan(Date.now() - 60_000));
  release();
  expect(readdirSync(root)).toEqual([]);
});

test("a command waits for another machine's sweep, but not for one that died", async () => {
  const { root, stateHome } = setUp();
  const sweep = claimFromElsewhere(stateHome, { paths: [], sweeping: true });
  const holding = holdPlaceholders(stateHome, [join(root, ".git")], signal);
  expect(readdirSync(root)).toEqual([]);

  age(sweep, 1.9);
  await holding;
  expect(readdirSync(root)).toEqual([".git"]);
});
