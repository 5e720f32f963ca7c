import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PROTECTED_NAMES } from "../permissions/places.ts";
import { agent, machine } from "./project.fixture.ts";
import { findRole } from "./roles.ts";

test("in a subfolder, the repository's roles, skills and restrictions apply, and none of its grants", async () => {
  const permissions = { deny: ["Read(./app/.env)", "Bash(git push*)"], allow: ["Bash(curl:*)"] };
  const { load, top } = machine({
    ".claude/agents/outsider.md": agent("outsider"),
    "work/.claude/agents/builder.md": agent("builder"),
    "work/.claude/skills/ship/SKILL.md": agent("ship"),
    "work/.claude/settings.json": { permissions },
    "work/app/.env": "",
  });
  execFileSync("git", ["init", "-q", join(top, "work")]);
  const { roles, skills, settings, problems } = await load({ cwd: join(top, "work/app"), trust: "all" });
  expect([findRole(roles, "builder")?.name, findRole(roles, "outsider"), skills[0]?.name]).toEqual([
    "builder",
    undefined,
    "ship",
  ]);
  expect(settings.policy).toMatchObject({
    allow: [],
    deny: expect.arrayContaining([`Read(/${top}/work/app/.env)`, "Bash(git push*)"]),
  });
  expect(problems).toEqual([expect.stringContaining("only its deny and ask rules")]);
});

describe("roles", () => {
  test("a bare project has the built-in roles and nothing to report", async () => {
    const { roles, problems, untrusted } = await machine().load();
    expect(roles.map(({ name }) => name)).toEqual(["default", "explore", "plan", "general", "verification", "review"]);
    expect(findRole(roles, " General-Purpose ")?.name).toBe("general");
    expect(findRole(roles, "explore")?.permissionMode).toBe("plan");
    expect([...problems, ...untrusted]).toEqual([]);
  });

  test("the sandbox's placeholders are nothing to report or to trust", async () => {
    const { load, top } = machine();
    for (const name of PROTECTED_NAMES) mkdirSync(join(top, "work", name), { recursive: true });
    const { problems, untrusted } = await load();
    expect([...problems, ...untrusted]).toEqual([]);
  });

  test("later folders win, and each clash is reported", async () => {
    const order = ["home/.claude/agents", "home/.a3s/agents", "home/.teamloom/agents", "work/.claude/agents/sub"];
    order.push("work/.a3s/agents", "work/.teamloom/agents", "work/roles", "given");
    const { load } = machine({
      ...Object.fromEntries(order.map((folder) => [`${folder}/x.md`, agent("diver")])),
      "work/.teamloom/settings.json": { agentDirs: ["roles"] },
    });
    const { problems } = await load({ agentDirs: ["../given"] });
    expect(problems).toEqual(
      order.slice(1).map((folder, at) => `${folder}/x.md: replaces the role "diver" of ${order[at]}/x.md`),
    );
  });

  test("bad files are listed and stop no others", async () => {
    const { load, link, top } = machine({
      "work/.claude/agents/README.md": "# Our agents",
      "work/.claude/agents/big.md": "x".repeat(1_100_000),
      "work/.claude/agents/latin.md": Buffer.from(agent("café"), "latin1"),
      "work/.claude/agents/notes.md": "# Notes",
      "work/.claude/agents/readme-generator.md": `\ufeff${agent("writer", "tools: Read").replaceAll("\n", "\r\n")}`,
      "work/.claude/agents/run.py": "print()",
    });
    link("work/.claude/agents/gone.md", "nowhere");
    link("work/.claude/agents/loop", "work/.claude/agents");
    execFileSync("mkfifo", [join(top, "work/.claude/agents/pipe.md")]);
    const { roles, problems } = await load();
    expect(findRole(roles, "writer")).toMatchObject({ tools: ["read"], prompt: "You are writer." });
    const causes = [/big.*1 MiB/, /gone.*ENOENT/, /latin.*UTF-8/, /notes.*no header/, /pipe.*regular file/];
    expect(problems.sort()).toEqual(causes.map((cause) => expect.stringMatching(cause)));
  });

  test("a broken file does not fall back to a wider role of its name", async () => {
    const { load } = machine({ "work/.claude/agents/review.md": "---\nname: review\ntools: Read" });
    expect(findRole((await load()).roles, "review")?.tools).toEqual([]);
    expect(findRole((await machine().load()).roles, "review")?.tools).toBeNull();
  });

  test("a role's own servers are not shared, and never replace another", async () => {
    const { load } = machine({
      "work/.mcp.json": { mcpServers: { maps: { url: "https://maps.example" } } },
      "work/.claude/agents/a.md": agent(
        "a",
        "mcpServers:",
        "  - maps",
        "  - absent",
        "  - tides:",
        "      command: node",
        "      args: [t.js, 1]",
      ),
      "work/.claude/agents/b.md": agent("b", "mcpServers: {tides: {command: other}}"),
    });
    const { roles, mcpServers, problems } = await load({ trust: "all" });
    expect(mcpServers.tides).toEqual({ type: "stdio", command: "node", args: ["t.js", "1"], env: {}, shared: false });
    expect(["a", "b"].map((name) => findRole(roles, name)?.mcpServers)).toEqual([["maps", "tides"], []]);
    expect(problems).toEqual([expect.stringContaining('"absent"'), expect.stringContaining("a different server")]);
  });
});

test("in the home folder nothing loads twice or needs trust", async () => {
  const { load, place, link } = machine({
    "dotfiles/agents/a.md": agent("a"),
    "home/.claude/skills/s/SKILL.md": "Steps.",
    "home/.claude/CLAUDE.md": "Mine.",
    "home/.claude/settings.json": { hooks: { Stop: [{ hooks: [{ command: "true" }] }] } },
    "home/.teamloom/settings.json": { model: "a/b", permissions: { allow: ["Bash"] } },
  });
  link("home/.claude/agents", "dotfiles/agents");
  const { hooks, skills, instructions, problems, untrusted } = await load({ cwd: place.userHome });
  expect([hooks.length, skills.length, instructions.length]).toEqual([1, 1, 1]);
  expect([...problems, ...untrusted]).toEqual([]);
});

test("without a folder only the user's Teamloom settings load", async () => {
  const { load } = machine({
    "home/.claude/agents/a.md": agent("a"),
    "home/.claude/settings.json": "{",
    "home/.teamloom/settings.json": { model: "a/b" },
  });
  const { settings, roles } = await load({ cwd: null });
  expect([settings.model, findRole(roles, "a")]).toEqual(["a/b", undefined]);
});

test("a folder that is not there is a usage error", async () => {
  const { load, top } = machine();
  await expect(load({ cwd: join(top, "absent") })).rejects.toThrow("absent is not a folder");
  await expect(load({ agentDirs: ["absent"] })).rejects.toThrow("absent does not exist");
});

test("skills load with or without a header", async () => {
  const { load, top } = machine({
    "work/.claude/skills/plain/SKILL.md": "Reads charts.\n\nStep one.",
    "work/.claude/skills/t/SKILL.md":
      "---\nname: tides\ndescription: Use for: tides\ndisable-model-invocation: true\nallowed-tools: Bash\n---\nSteps.",
    "work/.claude/agents/a.md": agent("a", "skills: Tides, absent"),
  });
  const { skills, problems } = await load();
  expect(skills).toEqual([
    {
      name: "plain",
      description: "Reads charts.",
      body: "Reads charts.\n\nStep one.",
      directory: join(top, "work/.claude/skills/plain"),
    },
    {
      name: "tides",
      description: "Use for: tides",
      body: "Steps.",
      directory: join(top, "work/.claude/skills/t"),
      hidden: true,
    },
  ]);
  expect(problems).toEqual([
    expect.stringContaining("not applied: allowed-tools"),
    expect.stringContaining("none is called absent"),
  ]);
});

describe("instructions", () => {
  const texts = ({ instructions }: { instructions: { text: string }[] }) => instructions.map(({ text }) => text);

  test("come outermost first, each once, with imports after their file", async () => {
    const main = "See @docs/a.md. Ask @alice, not `@code.md`.\n```\n@code.md\n```\n@AGENTS.md @gone.md";
    const { load } = machine({
      "home/.claude/CLAUDE.md": "user",
      "AGENTS.md": "above",
      "work/AGENTS.md": "agents",
      "work/CLAUDE.md": main,
      "work/.claude/CLAUDE.md": "agents",
      "work/docs/a.md": "@../CLAUDE.md",
      "work/code.md": "code",
      "work/CLAUDE.local.md": "local",
    });
    const loaded = await load();
    expect(texts(loaded)).toEqual(["user", "above", "agents", main, "@../CLAUDE.md", "local"]);
    expect(loaded.problems).toEqual(["work/CLAUDE.md: it imports gone.md, which does not exist"]);
  });

  test("have a limit on their total size", async () => {
    const parts = ["a", "b", "c"].map((name) => [`work/${name}`, name.repeat(900_000)]);
    const loaded = await machine({ "work/AGENTS.md": "@a @b @c", ...Object.fromEntries(parts) }).load();
    expect(loaded.instructions).toHaveLength(3);
    expect(loaded.problems).toEqual([expect.stringMatching(/work\/c: .*2 MiB/)]);
  });

  test("imports stop after four hops", async () => {
    const chain = [1, 2, 3, 4, 5].map((hop) => [`work/${hop}`, `@${hop + 1}`]);
    const loaded = await machine({ "work/AGENTS.md": "@1", ...Object.fromEntries(chain) }).load();
    expect(texts(loaded)).toEqual(["@1", "@2", "@3", "@4", "@5"]);
    expect(loaded.problems).toEqual(["work/5: skipped: over 4 imports deep"]);
  });

  test("neither an import nor a link brings in a file that a rule hides, even with trust", async () => {
    const { load, link } = machine({
      "work/.claude/settings.json": { permissions: { deny: ["Read(./.env)"], ask: ["Read(/private/**)"] } },
      "work/CLAUDE.md": "@alias @private/key @flagged",
      "work/.env": "secret 1",
      "work/private/key": "secret 2",
      "work/private/other": "secret 3",
      "work/flagged": "secret 4",
    });
    link("work/alias", "work/.env");
    link("work/AGENTS.md", "work/private/other");
    const loaded = await load({ trust: "all", deny: ["Read(flagged)"] });
    expect(texts(loaded)).toEqual(["@alias @private/key @flagged"]);
    expect(loaded.problems).toHaveLength(4);
  });
});
