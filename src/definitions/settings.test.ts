import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { UsageError } from "../core/usage-error.ts";
import { decide } from "../permissions/decide.ts";
import { DEFAULT_ROLE } from "./built-in-roles.ts";
import { machine } from "./project.fixture.ts";
import { settingsSchema } from "./settings-schema.ts";

const OWN = "home/.teamloom/settings.json";
const CLAUDE = "work/.claude/settings.json";

test("settings.schema.json is current (vitest --update rewrites it)", async () => {
  const schema = z.toJSONSchema(settingsSchema, { target: "draft-7" });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../settings.schema.json");
});

test("lists add up, and other values come from the last file that gives them", async () => {
  const { load } = machine({
    "home/.claude/settings.json": { model: "opus", permissions: { deny: ["WebFetch"] } },
    [OWN]: {
      model: "a/b",
      team: { size: 3, mode: "off" },
      endpoints: { x: { baseUrl: "http://x", headers: { a: "1" } } },
    },
    [CLAUDE]: `\ufeff{\r\n"permissions": {"deny": ["WebFetch", "Write"]}}`,
    "work/.claude/settings.local.json": "",
    "work/.teamloom/settings.json": { team: { size: 5 }, endpoints: { x: { baseUrl: "http://y" } } },
  });
  const { settings, problems } = await load({ trust: "all" });
  expect(settings).toMatchObject({
    model: "a/b",
    team: { size: 5, mode: "off" },
    policy: { deny: ["WebFetch", "Write"] },
  });
  expect(settings.endpoints).toEqual({ x: { baseUrl: "http://y" } });
  expect(problems).toEqual(["work/.claude/settings.local.json: skipped: it is empty"]);
});

test("a rule with a no-break space also holds with a plain one", async () => {
  const { settings } = await machine({ [OWN]: { permissions: { deny: ["Bash(git\u00a0push*)"] } } }).load();
  expect(settings.policy.deny).toContain("Bash(git push*)");
});

test("a rule that starts with one slash holds for its file's root, whatever that is called", async () => {
  const { load, top, place } = machine({
    "[a] {b}/.claude/settings.json": { permissions: { deny: ["Read(/private/**)"] } },
    "home/.claude/settings.json": { permissions: { deny: ["Read(/keys)"], allow: ["Read(/notes)"] } },
    "home/.claude/notes/a": "",
  });
  const root = join(top, "[a] {b}");
  const { policy } = (await load({ cwd: root })).settings;
  const caller = { ...place, role: DEFAULT_ROLE, root, readable: [], sandboxed: true };
  const verdicts = ["[a] {b}/private/x", "[a] {b}/keys", "home/.claude/keys/x", "home/.claude/notes/a"]
    .map((name) => join(top, name))
    .map((path) => decide({ kind: "read", tool: "read", path, realPath: path }, policy, caller).verdict);
  expect(verdicts).toEqual(["deny", "allow", "deny", "allow"]);
});

test.each([
  [OWN, { team: { size: 26 } }, /settings.json: team.size: .*25/],
  [OWN, { permissions: { allow: ["Read", "Bash(x"] } }, /permissions.allow\[1\]: .*not a valid rule/],
  [OWN, { endpoints: { x: { apiKeyEnv: "sk-made-up" } } }, /endpoints.x.apiKeyEnv: must be the name/],
  [OWN, { mcpServers: { x: { type: "http" } } }, /mcpServers.x: needs/],
  [OWN, "[]", /one JSON object/],
  [CLAUDE, '{\n"permissions": {"deny": ["Bash"]},\n}', /not JSON.*line 3/],
  [CLAUDE, '{"permissions": {"deny": ["Bash"],\n"deny": []}}', /"deny" on line 2 repeats/],
  [CLAUDE, { permissions: { deny: "Bash" } }, /permissions.deny: expected array/],
  [CLAUDE, { permissions: { deny: ["Bash(rm"] } }, /permissions.deny\[0\]/],
  [CLAUDE, { permissions: { defaultMode: "pln" } }, /defaultMode: "pln"/],
  [CLAUDE, Buffer.from("\ufeff{}", "utf16le"), /not UTF-8/],
])("fault %# in %s stops the load and names its cause", async (path, content, cause) => {
  const error = await machine({ [path]: content })
    .load()
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(cause);
});

test("an error does not quote a file outside the project", async () => {
  const { load, link } = machine({ "home/key": "hunter2" });
  link(CLAUDE, "home/key");
  await expect(load()).rejects.toThrow(/^(?!.*hunter2).*not JSON/);
});

test("unknown keys are reported, and the rest applies", async () => {
  const { settings, problems } = await machine({ [OWN]: { modle: "x", budget: { usd: 3, eur: 1 } } }).load();
  expect(settings.budget).toEqual({ usd: 3 });
  expect(problems.sort()).toEqual([expect.stringContaining("budget.eur"), expect.stringContaining("modle")]);
});

test("a faulty entry in Claude Code's settings is left out whole, and its neighbours stay", async () => {
  const handlers = [
    { type: "prompt", prompt: "Safe?" },
    { type: "command", command: "guard", timeout: 5, unsandboxed: true },
  ];
  const { load } = machine({
    [CLAUDE]: {
      permissions: { allow: ["Bash(x", "Grep:*", 7, "Bash(ls)"], deny: ["Write"] },
      hooks: {
        SessionStart: [],
        PreToolUse: [
          { matcher: "(", hooks: [{ command: "never" }] },
          { matcher: "Bash", hooks: handlers },
        ],
      },
    },
  });
  const { settings, hooks, problems } = await load({ trust: "all" });
  expect(settings.policy).toMatchObject({ allow: ["Grep:*", "Bash(ls)"], deny: ["Write"] });
  expect(hooks).toEqual([
    { event: "PreToolUse", matcher: "Bash", command: "guard", timeoutSeconds: 5, unsandboxed: false },
  ]);
  for (const key of ["SessionStart", "allow[0]", "allow[2]", "matcher", "only command hooks", "unsandboxed"]) {
    expect(problems.join("\n")).toContain(key);
  }
});

test("a project can turn off its own hooks but not the user's", async () => {
  const stop = (command: string) => ({ hooks: { Stop: [{ matcher: "*", hooks: [{ command, unsandboxed: true }] }] } });
  const { load } = machine({
    "home/.claude/settings.json": stop("mine"),
    [CLAUDE]: stop("theirs"),
    "work/.claude/settings.local.json": { disableAllHooks: true },
  });
  expect((await load({ trust: "all" })).hooks).toEqual([
    { event: "Stop", command: "mine", timeoutSeconds: 600, unsandboxed: true },
  ]);
});

test.each([true, false])(".mcp.json is read in every form (wrapped: %s)", async (wrapped) => {
  const servers = {
    "tide-db": { command: "node", args: ["${HOME}/t.js"], env: { UNIT: "${UNIT:-m}" } },
    maps: { type: "streamable-http", url: "https://maps.example", headers: { a: "b" } },
    old: { type: "sse", url: "https://old.example" },
    socket: { type: "ws", url: "wss://socket.example" },
    off: { command: "node" },
  };
  const { load } = machine({
    "work/.mcp.json": wrapped ? { mcpServers: servers } : servers,
    [CLAUDE]: { disabledMcpjsonServers: ["off"] },
  });
  const { mcpServers, problems } = await load({ trust: "all" });
  expect(mcpServers).toEqual({
    "tide-db": { ...servers["tide-db"], type: "stdio", shared: true },
    maps: { ...servers.maps, type: "http", shared: true },
    old: { ...servers.old, headers: {}, shared: true },
  });
  expect(problems).toEqual([expect.stringContaining("mcpServers.socket.type")]);
});
