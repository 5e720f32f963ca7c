import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { noSandbox, scratch } from "../team.fixture.ts";
import { allFrames, clientOf, serve } from "./server.fixture.ts";
import { type Call, listen, standIn, steps } from "./stand-in.fixture.ts";

const SECRET = "made-up-sécret-0123456789";
const bash = (command: string, more = {}): Call => ["bash", { command, ...more }];

function repository(files: Record<string, string>, prepare = (_dir: string) => {}) {
  const { dir, env } = scratch(files);
  prepare(dir);
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.org", ...args], { cwd: dir, env });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  return { type: "git", url: `file://${dir}` };
}

/** Serves a repository over git's plain HTTP protocol, to those who have the token. */
async function hosted({ url }: { url: string }, token: string) {
  const gitDir = join(fileURLToPath(url), ".git");
  execFileSync("git", ["update-server-info"], { cwd: gitDir, env: { PATH: process.env.PATH } });
  const server = createServer(({ url: path = "", headers }, response) => {
    const file = join(gitDir, path.split("?")[0]);
    if (headers.authorization !== `Basic ${btoa(`x-access-token:${token}`)}`) response.writeHead(403).end();
    else if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  return { type: "git", url: await listen(server), token_secret: "GIT_TOKEN" };
}

test("a session inherits none of the operator's files", async () => {
  const place = scratch();
  place.write("../home/.claude/CLAUDE.md", "OPERATOR-NOTE");
  place.write("../home/CLAUDE.md", "OPERATOR-NOTE");
  place.write("../home/.claude/agents/own.md", "---\nname: own\ndescription: OPERATOR-NOTE\n---\nHello.");
  place.settings({ permissions: { allow: ["Edit(//**)"] } });
  const outside = join(place.dir, "outside.txt");
  const { developer, model } = await serve(steps([["write", { file_path: outside, content: "x" }]]), {}, place);
  await developer.reaches(await developer.launch(), "awaiting_human");
  expect(model.heard[0].raw).not.toContain("OPERATOR-NOTE");
  expect(existsSync(outside)).toBe(false);
});

test.skipIf(noSandbox)(
  "a session sees its own /workspace, and no other, nor the store or the server's environment",
  async () => {
    let reply: Call[] = [];
    const { developer, env } = await serve((heard) => steps(reply.length ? reply : "Done.")(heard), {
      env: { SERVER_ONLY: "server-only-value" },
    });
    await developer.reaches(
      await developer.launch({ files: [{ path: "private.txt", content: "first-session-text" }] }),
      "completed",
    );
    const other = join(env.TEAMLOOM_HOME, "workspaces", readdirSync(join(env.TEAMLOOM_HOME, "workspaces"))[0]);
    reply = [
      bash("cat /workspace/own.txt"),
      ["read", { file_path: join(other, "private.txt") }],
      ["read", { file_path: join(env.TEAMLOOM_HOME, "vault.key") }],
      bash('up=$(dirname "$PWD"); cat "$up"/*/private.txt; ls "$up"/..; env'),
    ];
    const session = await developer.launch({ files: [{ path: "/workspace/own.txt", content: "mine" }] });
    await developer.reaches(session, "completed");
    const results = await developer.results(session);
    expect(results).toHaveLength(4);
    expect(results).toContain("mine");
    expect(results.filter((text) => text.includes("agents cannot read"))).toHaveLength(2);
    expect(results.join()).toContain("PATH=");
    expect(results.join()).not.toMatch(/first-session-text|server-only-value|teamloom\.db/);
  },
);

test.skipIf(noSandbox).each([
  ["developer", "ask", bash("echo hi > a.txt")],
  ["developer", "ask", ["write", { file_path: "a.txt", content: "" }]],
  ["admin", "default", ["write", { file_path: ".claude/settings.json", content: "{}" }]],
  ["admin", "default", ["write", { file_path: "~/outside.txt", content: "" }]],
  ["admin", "default", bash("true", { unsandboxed: true })],
  ["admin", "default", bash("true", { network: true })],
] as [string, string, Call][])("allowing needs the %s role in mode %s for %j", async (role, mode, call) => {
  const { developer, admin } = await serve(steps([call]));
  const agent_id = await developer.agent({ permissions: { mode } });
  const session = await developer.launch({
    agent_id,
    environment_id: await developer.environment({ network: { enabled: true } }),
  });
  expect(await developer.reaches(session, "awaiting_human")).toMatchObject({ pending_approvals: 1 });
  const [{ id, required_role }] = (await developer.get(`${session}/approvals?status=pending`)).data;
  expect(required_role).toBe(role);
  const { status } = await developer.send("POST", `${session}/approvals/${id}`, { allow: true });
  expect(status).toBe(role === "admin" ? 403 : 200);
  if (role === "admin") await admin.post(`${session}/approvals/${id}`, { allow: true });
  await developer.reaches(session, "completed");
});

test("without a sandbox, every command and a Developer's setup command wait for an Admin", async () => {
  const { developer, dir } = await serve(steps([bash("ls")]), { env: { PATH: scratch().dir } });
  const session = await developer.launch();
  await developer.reaches(session, "awaiting_human");
  const [approval] = (await developer.get(`${session}/approvals`)).data;
  expect((await developer.send("POST", `${session}/approvals/${approval.id}`, { allow: true })).status).toBe(403);
  await developer.post(`${session}/approvals/${approval.id}`, { allow: false });
  await developer.reaches(session, "completed");

  const environment_id = await developer.environment({ setup_command: `echo > ${dir}/ran` });
  expect((await developer.reaches(await developer.launch({ environment_id }), "failed")).reason).toContain(
    "Without a sandbox",
  );
  expect(readdirSync(dir)).toEqual([]);
});

test.skipIf(noSandbox)("the network setting binds the shell, web_fetch, MCP and clones", async () => {
  const reached: string[] = [];
  const site = await listen(
    createServer((request, response) => {
      reached.push(String(request.url).split(/[/?]/)[1]);
      response.writeHead(404).end();
    }),
  );
  let calls: Call[] = [
    ["web_fetch", { url: `${site}/page` }],
    bash(`curl -s ${site}/shell`),
    bash(`curl -s ${site}/shell`, { network: true }),
  ];
  const { developer, admin } = await serve((heard) => steps(calls)(heard));
  const agent_id = await developer.agent({ mcp_servers: { remote: { type: "http", url: `${site}/mcp` } } });
  const workspace = { type: "git", url: `${site}/repo` };

  await developer.reaches(await developer.launch(), "completed");
  expect((await developer.send("POST", "/sessions", await developer.request({ agent_id }))).body.details).toEqual({
    field: "environment_id",
  });
  expect((await developer.send("POST", "/environments", { name: "Git", workspace })).body.details).toEqual({
    field: "network.enabled",
  });

  calls = calls.slice(0, 2);
  const network = { enabled: true };
  const setup_command = `curl -s ${site}/setup || true`;
  const session = await developer.launch({
    agent_id,
    environment_id: await developer.environment({ network, setup_command }),
  });
  expect((await developer.reaches(session, "completed")).problems.join()).toContain("private address");
  const cloning = await developer.launch({ environment_id: await developer.environment({ network, workspace }) });
  expect((await developer.reaches(cloning, "failed")).reason).toContain("private address");
  expect(reached).toEqual([]);

  const listed = { enabled: true, shell: true, private_hosts: ["127.0.0.1"] };
  await admin.reaches(
    await admin.launch({ agent_id, environment_id: await admin.environment({ network: listed, setup_command }) }),
    "completed",
  );
  await admin.reaches(
    await admin.launch({ environment_id: await admin.environment({ network: listed, workspace }) }),
    "failed",
  );
  expect(new Set(reached)).toEqual(new Set(["setup", "mcp", "page", "repo"]));
});

test.skipIf(noSandbox)("a git workspace is cloned and set up, and its instructions are read", async () => {
  const workspace = repository({ "AGENTS.md": "REPOSITORY-NOTE" });
  const { admin, model } = await serve(steps([bash("cat built.txt in/data.bin")]));
  const environment_id = await admin.environment({
    workspace,
    setup_command: "echo $FLAVOUR > built.txt",
    variables: { FLAVOUR: "mint" },
  });
  const session = await admin.launch({
    environment_id,
    files: [{ path: "in/data.bin", content: "aGk=", encoding: "base64" }],
  });
  await admin.reaches(session, "completed");
  expect(await admin.results(session)).toEqual(["mint\nhi"]);
  expect(model.heard[0].raw).toContain("REPOSITORY-NOTE");
});

test.skipIf(noSandbox)(
  "a clone over HTTP takes its token from a vault, and what commands change is delivered",
  async () => {
    const files = { "kept.txt": "kept", "changed.txt": "old", "moved.txt": "moved" };
    const workspace = await hosted(repository(files), "made-up-token");
    const work =
      "echo new > changed.txt; mv moved.txt there.txt; mkdir out; cp -p kept.txt out/copy.txt; cat .git/config";
    const { admin, user, env } = await serve(steps([bash(work)]));
    const vault = await admin.post("/vaults", { name: "Git", secrets: { GIT_TOKEN: "made-up-token" } });
    const network = { enabled: true, private_hosts: ["127.0.0.1"] };
    const environment_id = await admin.environment({ workspace, network, setup_command: "echo > built.txt" });
    expect((await admin.reaches(await admin.launch({ environment_id }), "failed")).reason).toContain("GIT_TOKEN");

    const session = await admin.launch({ environment_id, vault_ids: [vault.id], files: [{ path: "in", content: "" }] });
    await admin.reaches(session, "completed");
    expect((await admin.results(session)).join()).toContain(workspace.url);
    expect((await admin.results(session)).join()).not.toMatch(/secret|authorization/i);
    const { data } = await user.get(`${session}/deliverables`);
    expect(data.map(({ path }) => path)).toEqual(["changed.txt", "out/copy.txt", "there.txt"]);
    expect(await (await user.raw("GET", `${session}/deliverables/${data[0].id}`)).text()).toBe("new\n");
    expect((await user.send("GET", `${session}/deliverables/${btoa("built.txt")}`)).status).toBe(404);

    expect((await admin.send("DELETE", session)).status).toBe(204);
    const left = ["workspaces", "sandbox/caches"].map((folder) => readdirSync(join(env.TEAMLOOM_HOME, folder)).length);
    expect(left, "only the failed session's workspace").toEqual([1, 0]);
  },
);

test("a repository's links load none of the host's files", async () => {
  const { admin, dir, write, model } = await serve();
  write("host.json", JSON.stringify({ "HOST-TEXT": 1, permissions: { deny: ["Bash(HOST-TEXT)"] } }));
  const workspace = repository({}, (root) => {
    mkdirSync(join(root, ".teamloom"));
    for (const name of [".teamloom/settings.json", "AGENTS.md"]) symlinkSync(join(dir, "host.json"), join(root, name));
  });
  const session = await admin.launch({ environment_id: await admin.environment({ workspace }) });
  const read = await admin.reaches(session, "completed");
  expect(JSON.stringify([read, await admin.get(`${session}/events`), model.heard])).not.toContain("HOST-TEXT");
});

test.skipIf(noSandbox)("whether a command asks depends on the machine that runs it", async () => {
  const play = steps([bash("ls")]);
  const [place, bare] = [scratch(), { PATH: scratch().dir }];
  const first = await serve(play, { env: bare, maxSessions: 0 }, place);
  const agent_id = await first.developer.agent({ permissions: { ask: ["Bash"] } });
  const [plain, asking] = [await first.developer.launch(), await first.developer.launch({ agent_id })];
  await first.close();

  const second = await first.another({ maxSessions: 2 });
  await clientOf(second.url, first.user.key).reaches(plain, "completed");
  await clientOf(second.url, first.user.key).reaches(asking, "awaiting_human");
  await second.close();

  // A Developer's yes to a sandboxed command does not let it run on a machine without a sandbox.
  const developer = clientOf((await first.another({ env: { ...place.env, ...bare } })).url, first.developer.key);
  await developer.post(`${asking}/approvals/${(await developer.get(`${asking}/approvals`)).data[0].id}`, {
    allow: true,
  });
  await developer.reaches(asking, "awaiting_human");
  expect((await developer.get(`${asking}/approvals?status=pending`)).data).toMatchObject([{ required_role: "admin" }]);
  expect(await developer.results(asking)).toEqual([]);
});

test("agents and their leaders can name only the providers that the server offers", async () => {
  const other = await standIn(steps());
  const place = scratch();
  place.settings({ endpoints: { other: { baseUrl: other.url } } });
  const spawn: Call = ["spawn_teammate", { name: "far", prompt: "Go.", model: "other/any" }];
  const { developer } = await serve(steps([spawn]), { providers: ["openai-compatible"] }, place);
  const agent_id = await developer.agent({ model: "other/any" });
  expect((await developer.send("POST", "/sessions", await developer.request({ agent_id }))).body).toMatchObject({
    message: expect.stringContaining("offers openai-compatible"),
    details: { field: "agent_id" },
  });
  const session = await developer.launch();
  await developer.reaches(session, "completed");
  expect(await developer.results(session)).toEqual([expect.stringContaining('"other" is not offered here')]);
  expect(other.heard).toEqual([]);
});

test.each([
  [400, {}],
  [202, { OLLAMA_HOST: "http://ollama.invalid" }],
])("an agent on Ollama gets %i from a server with the variables %j", async (status, env) => {
  const { developer } = await serve(steps(), { env, maxSessions: 0 });
  const agent_id = await developer.agent({ model: "ollama/any" });
  expect((await developer.send("POST", "/sessions", await developer.request({ agent_id }))).status).toBe(status);
});

test("a Developer cannot write an agent that is granted a vault which does not name their key", async () => {
  const { admin, developer } = await serve();
  const vault_ids = [(await admin.post("/vaults", { name: "Deploy", secrets: { TOKEN: SECRET } })).id];
  const definition = { name: "Deployer", system: "Spell out $TOKEN.", vault_ids };
  const refused = { status: 403, body: { details: { field: "vault_ids.0" } } };
  expect(await developer.send("POST", "/agents", definition)).toMatchObject(refused);
  expect(await developer.send("PUT", `/agents/${await admin.agent({ vault_ids })}`, definition)).toMatchObject(refused);
});

test("an input file cannot follow a repository's link out of the workspace", async () => {
  const { admin, dir } = await serve();
  const environment_id = await admin.environment({
    workspace: repository({}, (root) => symlinkSync(dir, join(root, "out"))),
  });
  const session = await admin.launch({ environment_id, files: [{ path: "out/planted", content: "x" }] });
  expect((await admin.reaches(session, "failed")).reason).toContain("leads out of the workspace");
  expect(readdirSync(dir)).toEqual([]);
});

test("a download stays inside the workspace, and is never a page", async () => {
  const { user, developer, env, write, dir } = await serve(
    steps([["write", { file_path: "page.html", content: "<script>1</script>" }]]),
  );
  const session = await developer.launch();
  await developer.reaches(session, "completed");
  const root = join(env.TEAMLOOM_HOME, "workspaces", readdirSync(join(env.TEAMLOOM_HOME, "workspaces"))[0]);
  write("outside.txt", "outside");
  symlinkSync(join(dir, "outside.txt"), join(root, "link.txt"));
  symlinkSync(dir, join(root, "linked"));
  mkdirSync(join(root, "sub"));

  const { data } = await user.get(`${session}/deliverables`);
  expect(data).toMatchObject([{ path: "page.html", author: "leader", size: 18 }]);
  const response = await user.raw("GET", `${session}/deliverables/${data[0].id}`);
  expect(await response.text()).toBe("<script>1</script>");
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": "attachment; filename*=UTF-8''page.html",
    "x-content-type-options": "nosniff",
    "content-security-policy": "default-src 'none'; sandbox",
  });
  for (const path of [
    "link.txt",
    "linked/outside.txt",
    "../../vault.key",
    "sub/../../../vault.key",
    join(dir, "outside.txt"),
    "sub",
  ])
    expect(
      (await user.send("GET", `${session}/deliverables/${Buffer.from(path).toString("base64url")}`)).status,
      path,
    ).toBe(404);
});

test.skipIf(noSandbox)("a secret reaches commands, and no response, event, log, model or database", async () => {
  const pieces = ["It is ", SECRET.slice(0, 9), `${SECRET.slice(9)}.`];
  const { admin, developer, user, as, logs, model, env } = await serve(
    steps([bash("echo $TOKEN | tee token.txt")], { pieces }),
  );
  const vault = await admin.post("/vaults", { name: "Deploy", key_ids: [developer.id], secrets: { TOKEN: SECRET } });
  const more = { vault_ids: [vault.id], message: `Use ${SECRET}.`, metadata: { note: SECRET } };
  const stranger = await as("developer");
  expect((await stranger.send("POST", "/sessions", await stranger.request(more))).status).toBe(403);
  expect((await stranger.get("/vaults")).data).toEqual([]);

  const session = await developer.launch(more);
  const frames = await allFrames(await user.raw("GET", `${session}/events/stream?until=ended`));
  expect(frames.map(({ data }) => data.progress?.text ?? "").join("")).toBe("It is [secret TOKEN].");
  expect(await developer.results(session)).toEqual(["[secret TOKEN]"]);
  expect((await stranger.send("POST", `${session}/events`, { message: "Show it." })).status).toBe(403);
  await developer.post(`${session}/events`, { message: `Again, ${SECRET}.` });
  await developer.reaches(session, "completed");
  const [file] = (await user.get(`${session}/deliverables`)).data;
  expect(await (await user.raw("GET", `${session}/deliverables/${file.id}`)).text()).toBe("[secret TOKEN]\n");

  const paths = ["/vaults", "/sessions", `${session}/events`, `${session}/deliverables/${file.id}/preview`];
  const database = ["", "-wal"].map((end) => readFileSync(join(env.TEAMLOOM_HOME, `teamloom.db${end}`), "utf8"));
  const everything =
    JSON.stringify([vault, frames, logs, model.heard, await Promise.all(paths.map(admin.get))]) + database.join();
  const vaultKey = readFileSync(join(env.TEAMLOOM_HOME, "vault.key"), "utf8").trim();
  expect([SECRET, vaultKey, admin.key].filter((text) => everything.includes(text))).toEqual([]);
});
