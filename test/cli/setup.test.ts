import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { cliProject, cliTeam } from "../cli.fixture.ts";

const EVERYTHING = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");

test("agents lists each role with its source, and what was skipped", async () => {
  const { json, dir } = cliProject({
    ".claude/agents/reader.md": "---\nname: reader\ndescription: Reads.\ntools: Read\nmodel: haiku\n---\nRead.",
    ".claude/agents/broken.md": "---\nname: broken\n",
  });
  const { agents, problems } = await json("agents");
  expect(agents).toContainEqual({
    name: "reader",
    description: "Reads.",
    source: `${dir}/.claude/agents/reader.md`,
    model: "haiku",
    tools: [expect.stringMatching(/^read$/i)],
  });
  expect(agents).toContainEqual(expect.objectContaining({ name: "general", source: "built-in", tools: null }));
  expect(problems).toEqual([{ path: `${dir}/.claude/agents/broken.md`, message: expect.any(String) }]);
});

test("doctor starts a project's servers only once they are trusted, and names the one that is dead", async () => {
  const mcpServers = {
    everything: { command: "node", args: [EVERYTHING] },
    dead: { command: "node", args: ["-e", "process.exit(7)"] },
  };
  const { cli, json, server } = await cliTeam({ leader: [], files: { ".mcp.json": JSON.stringify({ mcpServers }) } });
  const doctor = ["doctor", "--model", "openai-compatible/leader", "--base-url", server.url];
  const { checks } = await json(...doctor);
  expect(checks).toContainEqual({ name: "mcp", status: "ok", detail: "no servers to start" });
  expect(checks).toContainEqual(
    expect.objectContaining({ name: "trust", fix: expect.stringContaining("teamloom trust") }),
  );

  expect((await json("trust")).trusted).toHaveLength(2);
  const trusted = await cli(...doctor);
  expect(trusted.code).toBe(1);
  expect(trusted.stdout).toMatch(/ok +mcp +everything: \d+ tools\nfail +mcp .*"dead"/);

  await json("trust", "--revoke");
  expect((await json("trust", "--list")).untrusted).toHaveLength(2);
});

test("doctor names a missing key, and goes on past broken settings", async () => {
  const { cli, write } = cliProject();
  expect(await cli("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/fail +model.*ANTHROPIC_API_KEY/s),
  });
  write(".teamloom/settings.json", "{");
  expect(await cli("doctor")).toMatchObject({ code: 1, stdout: expect.stringMatching(/fail +settings.*ok +store/s) });
});
