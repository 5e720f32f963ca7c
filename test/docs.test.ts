import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { CLI } from "./cli.fixture.ts";

const MANUAL = readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const PAGES = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...MANUAL];

const read = (path: string) => readFileSync(path, "utf8");
const captured = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]);
const proseOf = (page: string) => read(page).replace(/^```.*?^```/gms, "");

function linksOf(page: string) {
  return captured(proseOf(page), /\]\((?!\w+:)([^)]+)\)/g).map((link) => {
    const [path, anchor] = link.split("#");
    return { page, target: path ? join(dirname(page), path) : page, anchor };
  });
}

function anchorsOf(page: string) {
  return captured(proseOf(page).toLowerCase(), /^#+ (.+)/gm).map((heading) =>
    heading.replace(/[^\w -]/g, "").replaceAll(" ", "-"),
  );
}

/** Each command below this one and each flag, as `--help` gives them. */
async function wordsInHelp(...command: string[]): Promise<string[]> {
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...command, "--help"], { env: {} });
  const words = captured(stdout, /^ {2}(?:-\w, )?(--[\w-]+)/gm);
  for (const name of captured(stdout.replace(/^Arguments:.*?\n\n/ms, ""), /^ {2}(?!help )([a-z]+) /gm)) {
    words.push([...command, name].join(" "), ...(await wordsInHelp(...command, name)));
  }
  return words;
}

test("every relative link leads to a file, and to a heading in it", () => {
  const links = PAGES.flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  expect(
    links.filter(({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))),
  ).toEqual([]);
});

test("the README links to every page of the manual", () => {
  expect(linksOf("README.md").map(({ target }) => target)).toEqual(expect.arrayContaining(MANUAL));
});

test("docs/cli.md names every command and flag, and no flag that is gone", async () => {
  const words = new Set(await wordsInHelp());
  const page = read("docs/cli.md");
  expect([...words]).toEqual(expect.arrayContaining(["run", "--budget", "keys create", "--role"]));
  const spans = captured(proseOf("docs/cli.md"), /`(?:teamloom )?([^`]+)`/g);
  const flags = new Set(captured(page, /(--[a-z][\w-]*)/g));
  const isNamed = (word: string) => flags.has(word) || spans.some((span) => `${span} `.startsWith(`${word} `));
  expect([...words].filter((word) => !isNamed(word))).toEqual([]);
  expect([...flags].filter((flag) => !words.has(flag))).toEqual([]);
}, 120_000);
