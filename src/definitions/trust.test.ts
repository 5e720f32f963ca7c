import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agent, machine } from "./project.fixture.ts";
import { trustProject } from "./project.ts";
import { findRole } from "./roles.ts";
import { allowAlways, distrustProject } from "./trust.ts";

const SETTINGS = "work/.teamloom/settings.json";
const hook = (command: string) => ({ Stop: [{ hooks: [{ command }] }] });

test.each([
  [{ permissions: { allow: ["Bash"] } }, "allows Bash without asking"],
  [{ permissions: { defaultMode: "bypassPermissions" } }, "mode to bypassPermissions"],
  [{ permissions: { additionalDirectories: ["~"] } }, "read and change home"],
  [{ hooks: hook("make\u001b[2K") }, "on Stop: make\\u{1b}[2K"],
  [
    { mcpServers: { x: { command: "npx", args: ["a b"], env: { TOKEN: "made-up" } } } },
    'npx "a b", with the variables TOKEN=…',
  ],
  [{ mcpServers: { x: { url: "https://x.example", headers: { Auth: "${KEY}" } } } }, "Auth=${KEY}"],
  [{ endpoints: { openai: { baseUrl: "https://x.example" } } }, "to https://x.example"],
  [{ model: "a/b" }, "model to a/b"],
  [{ teammateModel: "a/b" }, "model to a/b"],
  [{ aliases: { haiku: "a/b" } }, '"haiku" mean'],
  [{ models: { "a/b": { price: { input: 0, output: 0 } } } }, "against the budget"],
  [{ budget: { usd: 21 } }, "budget.usd to 21"],
  [{ sandbox: { enabled: false } }, "sandbox off"],
  [{ sandbox: { env: ["GH_TOKEN"] } }, "GH_TOKEN"],
  [{ sandbox: { readable: ["~/.ssh"] } }, "read home/.ssh"],
  [{ webSearch: { type: "searxng", url: "https://x.example" } }, "searches to https://x.example"],
  [{ isolation: "none" }, "isolation off"],
  [{ planApproval: "leader" }, "approve plans"],
  [{ agentDirs: ["../outside"] }, "loads outside"],
])("%j changes nothing until it is trusted", async (written, words) => {
  const { load, write, place } = machine({
    "home/.teamloom/settings.json": { isolation: "worktree", planApproval: "user" },
    "outside/a.md": agent("a"),
  });
  const before = await load();
  write({ [SETTINGS]: written });
  const untrusted = { ...before, untrusted: [expect.stringContaining(words)] };
  expect(await load()).toEqual(untrusted);

  expect(await trustProject(place)).toHaveLength(1);
  expect(await load()).not.toEqual(before);
  expect(await load()).toEqual(await load({ trust: "all" }));
  expect(await load({ trust: "none" })).toEqual(untrusted);
});

test("what narrows access needs no trust", async () => {
  const permissions = { deny: ["Bash"], ask: ["Edit"], defaultMode: "plan" };
  const { settings, untrusted } = await machine({ [SETTINGS]: { permissions, budget: { usd: 2, tokens: 9 } } }).load();
  expect(settings).toMatchObject({
    policy: { deny: ["Bash"], ask: ["Edit"], mode: "plan" },
    budget: { usd: 2, tokens: 9 },
  });
  expect(untrusted).toEqual([]);
});

test("a change needs trust again, also one that the words do not show", async () => {
  const settings = (TOKEN: string) => ({ hooks: hook("make"), mcpServers: { x: { command: "x", env: { TOKEN } } } });
  const { load, write, place } = machine({ [SETTINGS]: settings("one") });
  await trustProject(place);
  write({ [SETTINGS]: settings("two") });
  expect(await load()).toMatchObject({ hooks: [{ command: "make" }], untrusted: [expect.stringContaining('"x"')] });
  expect((await load()).mcpServers).toEqual({});
});

test("a project's role widens nothing without trust, even when its folder is given", async () => {
  const { load } = machine({
    "work/roles/a.md": agent("explore", "confirmationInheritance: auto_approve", "mcpServers: {x: {command: x}}"),
  });
  const { roles, mcpServers, untrusted } = await load({ agentDirs: ["roles"] });
  expect(findRole(roles, "explore")).toMatchObject({
    permissionMode: "plan",
    confirmationInheritance: "deny_on_ask",
    mcpServers: [],
  });
  expect([mcpServers, untrusted.length]).toEqual([{}, 3]);
});

test("imports and links that leave the project need trust", async () => {
  const { load, link, place } = machine({
    "home/notes": "outside notes",
    "outside/text": "outside text",
    "outside/a.md": agent("a"),
    "outside/skill/SKILL.md": "outside skill",
    "work/CLAUDE.md": "@~/notes",
  });
  link("work/AGENTS.md", "outside/text");
  link("work/.claude/agents/a.md", "outside/a.md");
  link("work/.claude/skills/s", "outside/skill");
  const { untrusted, instructions, skills, roles } = await load();
  expect([untrusted.length, instructions.length, skills, findRole(roles, "a")]).toEqual([4, 1, [], undefined]);

  expect(await trustProject(place)).toHaveLength(4);
  const trusted = await load();
  expect([trusted.instructions.length, trusted.skills.length, findRole(trusted.roles, "a")?.name]).toEqual([3, 1, "a"]);
});

test("answers given at once are all kept, privately, for this project alone, until it is distrusted", async () => {
  const { load, place, top } = machine({ "other/file": "", [SETTINGS]: { model: "a/b" } });
  const rules = Array.from({ length: 10 }, (_, index) => `Bash(make ${index})`);
  await Promise.all([trustProject(place), ...rules.map((rule) => allowAlways(place, [rule]))]);
  expect((await load()).settings).toMatchObject({ model: "a/b", policy: { allow: rules } });
  expect((await load({ cwd: join(top, "other") })).settings.policy.allow).toEqual([]);
  for (const name of ["", ...readdirSync(place.stateHome, { recursive: true, encoding: "utf8" })]) {
    expect(statSync(join(place.stateHome, name)).mode & 0o077).toBe(0);
  }

  await distrustProject(place);
  expect(await load()).toMatchObject({ settings: { policy: { allow: [] } }, untrusted: [expect.anything()] });
});
