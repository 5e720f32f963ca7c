import { execFileSync } from "node:child_process";
import { symlinkSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { put } from "../workspace/workspace.fixture.ts";
import { read } from "./read.ts";
import { setUpTools } from "./workspace-tools.fixture.ts";

test("pages fit the output limit and together give every line once", async () => {
  const { root, session } = setUpTools();
  const lines = Array.from({ length: 300 }, (_, n) => `línea ${n}`);
  put(root, { "a.txt": `\ufeff${lines.join("\r\n")}` });
  const call = session({ outputLimit: 500 });
  const seen: string[] = [];
  for (let offset = 1; offset; ) {
    const { text } = await call(read, { file_path: "a.txt", offset });
    expect(text.length).toBeLessThanOrEqual(500);
    seen.push(...text.split("\n").filter((line) => line.includes("\t")));
    offset = Number(/offset (\d+)/.exec(text)?.[1]);
  }
  expect(seen).toEqual(lines.map((line, n) => `${n + 1}\t${line}`));
  await expect(call(read, { file_path: "a.txt", offset: 301 })).rejects.toThrow("there are 300 lines");
});

test("a huge line of a huge file is cut, and what follows it can be read", async () => {
  const { root, call } = setUpTools();
  put(root, { big: `${"x".repeat(40_000_000)}\nend\n` });
  const { text, file } = await call(read, { file_path: "big" });
  expect(text).toContain("it has 40000000 characters");
  expect(text.length).toBeLessThanOrEqual(10_000);
  expect(file?.version).toBeUndefined();
  expect((await call(read, { file_path: "big", offset: 2 })).text).toBe("2\tend");
});

test("says what a path is when it is not text", async () => {
  const { root, call, confinement } = setUpTools();
  put(root, { empty: "", "d/bin": Buffer.from([1, 0, 2]), "d/sub/x": "", "d/.env": "" });
  confinement.hidden = [`${root}/**/.env`];
  execFileSync("mkfifo", [join(root, "fifo")]);
  expect((await call(read, { file_path: "empty" })).text).toBe("The file is empty.");
  expect((await call(read, { file_path: "d/bin" })).text).toContain("binary file of 3 bytes");
  expect((await call(read, { file_path: "d" })).text).toBe("1\tbin\n2\tsub/");
  await expect(call(read, { file_path: "fifo" })).rejects.toThrow("not a regular file");
  await expect(call(read, { file_path: "/dev/zero" })).rejects.toThrow("not a regular file");
  await expect(call(read, { file_path: "absent" })).rejects.toThrow("does not exist");
});

test("an image is known by its bytes, and goes only to a model that takes images", async () => {
  const { root, call, session } = setUpTools();
  const png = Buffer.from("89504e470d0a1a0a0000000d", "hex");
  put(root, { "a.jpg": png });
  const input = { file_path: "a.jpg" };
  expect((await call(read, input)).images).toEqual([{ mediaType: "image/png", base64: png.toString("base64") }]);
  expect((await session({ takesImages: false })(read, input)).images).toBeUndefined();
});

test("a link that is redirected after the call was allowed is not followed", async () => {
  const { root, home, call } = setUpTools();
  put(home, { secret: "s", "project/plain": "p" });
  const link = join(root, "link");
  symlinkSync("plain", link);
  const redirect = () => {
    unlinkSync(link);
    symlinkSync("../secret", link);
  };
  await expect(call(read, { file_path: "link" }, redirect)).rejects.toThrow("leads somewhere else");
  expect((await call(read, { file_path: "link" })).access).toEqual([
    { kind: "read", tool: "read", path: link, realPath: join(home, "secret") },
  ]);
});
