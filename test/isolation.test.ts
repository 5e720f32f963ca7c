import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, says } from "../src/testing.ts";
import { done, heard, latch, nameIn, noSandbox, parts, spawn, task, taskIn, team } from "./team.fixture.ts";

const write = (file_path: string, content: string) => calls("write", { file_path, content });
const read = (file_path: string) => calls("read", { file_path });
const edit = (file_path: string, old_string: string, new_string: string) =>
  calls("edit", { file_path, old_string, new_string });

test("two teammates editing one unleased file lose no edit; diff shows the run's changes and undo keeps the user's", async () => {
  const { session, sessions, ...place } = await team({
    files: { "list.txt": "T1\n\n\n\nT2\n\n\n\nmine\n" },
    leader: [[task("a"), task("b")], says("Waiting."), says("Done.")],
    mate: (request) => [edit("list.txt", taskIn(request), `${taskIn(request)} done`), done()],
  });
  await session.send("Go.");
  expect(place.read("list.txt")).toBe("T1 done\n\n\n\nT2 done\n\n\n\nmine\n");

  place.write("list.txt", place.read("list.txt").replace("mine", "mine, later"));
  const { patch } = await sessions.diff(session.id);
  expect(patch).toContain("+T2 done");
  expect(patch).not.toContain("later");
  expect(await sessions.undo(session.id)).toEqual({ reverted: ["list.txt"], conflicts: [] });
  expect(place.read("list.txt")).toBe("T1\n\n\n\nT2\n\n\n\nmine, later\n");
});

test("outside a git repository, isolated tasks get a checkout each, and a conflict goes back to its author", async () => {
  const [secondRead, firstMerged] = [latch(), latch()];
  const { session, sessions, mate, ...place } = await team({
    files: { "a.txt": "base\n" },
    isolation: "worktree",
    onEvent: ({ type }) => type === "task.finished" && firstMerged.open(),
    leader: [[task("one"), task("two"), task("after", { blocked_on: ["T1", "T2"] })], says("Waiting."), says("Done.")],
    mate: parts({
      T1: [() => secondRead.opened.then(() => [edit("a.txt", "base", "one"), done()])],
      T2: [
        () => (secondRead.open(), firstMerged.opened.then(() => [edit("a.txt", "base", "two"), done()])),
        read("a.txt"),
        [write("a.txt", "one and two\n"), done()],
      ],
      T3: [read("a.txt"), ({ last }) => done(last)],
    }),
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(heard(mate.requests.findLast((request) => taskIn(request) === "T2"))).toMatch(
    /conflicts with.*a\.txt[\s\S]*<<<<<<</,
  );
  expect(mate.requests.at(-1)?.last).toContain("one and two");
  expect(place.read("a.txt")).toBe("one and two\n");
  expect((await sessions.read(session.id)).problems.join()).not.toContain("not merged");
});

test("of competing approaches a review sees its subject, only the winner is merged, and the loser is kept", async () => {
  const { session, sessions, mate, ...place } = await team({
    files: { "cache.txt": "none\n" },
    isolation: "worktree",
    leader: ({ step }) =>
      [
        [
          task("lru", { kind: "explore" }),
          task("cdn", { kind: "explore" }),
          task("check", { kind: "review", blocked_on: ["T1"] }),
        ],
        says("Waiting."),
        [
          says(`It was ${place.read("cache.txt").trim()}.`),
          calls("post", { kind: "decision", text: "CDN.", task_ids: ["T2"] }),
        ],
      ][step],
    mate: parts({
      T1: [[edit("cache.txt", "none", "lru"), done()]],
      T2: [[edit("cache.txt", "none", "cdn"), done()]],
      T3: [read("cache.txt"), done()],
    }),
  });
  expect(await session.send("Go.")).toMatchObject({ status: "completed", output: "It was none." });
  expect(mate.requests.at(-1)?.last).toContain("lru");
  expect(place.read("cache.txt")).toBe("cdn\n");
  const kept = (await sessions.read(session.id)).problems.flatMap((text) => /kept in (.*)/.exec(text)?.[1] ?? []);
  expect(kept.map((path) => readFileSync(join(path, "cache.txt"), "utf8"))).toEqual(["lru\n"]);
  await expect(sessions.delete(session.id)).rejects.toThrow("not merged");
});

test("a role's isolation holds for a named teammate and a child too, and their work is merged when they are through", async () => {
  const seenEarly = [];
  const builder = (request) => {
    const file = `${nameIn(request) ?? "child"}.txt`;
    if (request.step) seenEarly.push(existsSync(join(dir, file)));
    return request.step ? says("Built.") : write(file, "x");
  };
  const { session, sessions, dir } = await team({
    files: {
      ".claude/agents/solo.md": "---\nname: solo\ndescription: Alone.\nisolation: worktree\n---\nYou work alone.",
    },
    leader: (request) => {
      if (request.system.includes("You work alone")) return builder(request);
      return request.step
        ? says("Done.")
        : [spawn("ann", { agent: "solo" }), calls("delegate", { agent: "solo", description: "x", prompt: "Build." })];
    },
    mate: builder,
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect(seenEarly).toEqual([false, false]);
  const { deliverable } = await sessions.views(session.id, "deliverable");
  expect(deliverable.map(({ path }) => path).sort()).toEqual(["ann.txt", "child.txt"]);
});

test("in a checkout, the project's own absolute paths name the checkout", async () => {
  const place = await team({
    isolation: "worktree",
    leader: ({ step }) => (step ? says("Done.") : task("a", { artifacts: [join(place.dir, "out.txt")] })),
    mate: ({ step }) =>
      step ? done(String(existsSync(join(place.dir, "out.txt")))) : write(join(place.dir, "out.txt"), "x"),
  });
  expect((await place.session.send("Go.")).status).toBe("completed");
  expect((await place.board()).tasks[0].outcome?.summary).toBe("false");
  expect(place.read("out.txt")).toBe("x");
});

test("isolation that cannot be had is an error, never the shared folder", async () => {
  const {
    session,
    mate,
    board,
    write: put,
  } = await team({ isolation: "worktree", leader: ({ step }) => (step ? says("Hm.") : task("a")) });
  put("../home/.teamloom/history", "a file where the private repository belongs");
  expect((await session.send("Go.")).status).toBe("incomplete");
  expect(mate.requests).toHaveLength(0);
  expect((await board()).tasks[0].notes[0].text).toContain("No isolated checkout could be made");
});

test.skipIf(noSandbox)(
  "git in a checkout shows no denied file, and deleting the session frees its snapshots",
  async () => {
    const command = "git cat-file --batch-all-objects --batch; git diff";
    const { session, sessions, mate, env } = await team({
      files: { "key.pem": "SECRET", "a.txt": "PUBLIC" },
      settings: { permissions: { deny: ["Read(*.pem)"] } },
      isolation: "worktree",
      leader: [task("look"), says("Waiting."), says("Done.")],
      mate: [calls("bash", { command }), done()],
    });
    expect((await session.send("Go.")).status).toBe("completed");
    expect(mate.requests.at(-1)?.last).toContain("PUBLIC");
    expect(mate.requests.at(-1)?.last).not.toContain("SECRET");

    await sessions.delete(session.id);
    const stores = join(env.TEAMLOOM_HOME, "history");
    const left = readdirSync(stores).map((name) =>
      String(
        execFileSync("git", ["--git-dir", join(stores, name, "git"), "cat-file", "--batch-all-objects", "--batch"]),
      ),
    );
    expect(left).toEqual([""]);
  },
);

test("a declared artifact that git ignores is merged, again when its task is redone, and can be undone", async () => {
  let builds = 0;
  const { session, sessions, ...place } = await team({
    files: { ".gitignore": "out/\n*.log\n" },
    isolation: "worktree",
    permissions: { mode: "bypassPermissions" },
    leader: [
      task("build", { artifacts: ["out"] }),
      says("Waiting."),
      calls("update_task", { task_id: "T1", status: "open" }),
      says("Waiting."),
      says("Done."),
    ],
    mate: () => [calls("bash", { command: `mkdir -p out/a; echo ${++builds} | tee out/a/r.md build.log` }), done()],
  });
  expect((await session.send("Go.")).status).toBe("completed");
  expect([place.read("out/a/r.md"), existsSync(join(place.dir, "build.log"))]).toEqual(["2\n", false]);
  expect((await sessions.undo(session.id)).reverted).toEqual(["out/a/r.md"]);
});
