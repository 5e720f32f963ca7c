import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const LAYERS = [
  "core",
  "permissions",
  "store",
  "workspace",
  "definitions",
  "models",
  "tools",
  "runtime",
  "sdk",
  "server",
  "cli",
];

const imports = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((file) => /\/.*(?<!\.test|\.fixture)\.tsx?$/.test(file))
  .flatMap((file) =>
    [...readFileSync(join("src", file), "utf8").matchAll(/(?:from |import\()"([^"\s]+)"/g)].map(([, target]) => ({
      file,
      target,
    })),
  );
const rank = (file: string) => LAYERS.indexOf(file.split("/")[0]);

test("imports point down the layers", () => {
  const own = imports.filter(({ target }) => target.startsWith("."));
  expect(own.length).toBeGreaterThan(100);
  expect(
    own.filter(
      ({ file, target }) => rank(file) === -1 || rank(relative(".", join(dirname(file), target))) > rank(file),
    ),
  ).toEqual([]);
});

test("the pure layers touch no file, process or network", () => {
  const impure = /^node:(?!crypto$|module$|url$|util$|path(\/posix)?$)/;
  expect(imports.filter(({ file, target }) => rank(file) <= rank("permissions") && impure.test(target))).toEqual([]);
});
