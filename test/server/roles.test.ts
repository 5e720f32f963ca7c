import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROUTES } from "../../src/server/routes/all.ts";
import { scratch } from "../team.fixture.ts";
import { clientOf, serve } from "./server.fixture.ts";

/** Written apart from the routes, so that a new one fails here until someone has decided who may call it. */
const LEAST_ROLE = {
  anyone: "getHealth",
  link: "signIn",
  user: `listAgents getAgent listAgentVersions listEnvironments getEnvironment listEnvironmentVersions listSessions
    getSession getBoard listMembers listApprovals getUsage listEvents streamEvents listDeliverables downloadDeliverable
    previewDeliverable getMe signOut getMetrics getOpenApi`,
  developer: `createAgent updateAgent deleteAgent createEnvironment updateEnvironment deleteEnvironment listVaults getVault
    createSession sendMessage answerApproval stopMember interruptMember cancelSession resumeSession deleteSession`,
  admin: "createVault updateVault deleteVault listKeys createKey revokeKey",
};

const OUTCOMES = {
  anyone: { none: "in", wrong: "in", revoked: "in", user: "in", developer: "in", admin: "in" },
  link: { none: 401, wrong: 401, revoked: 401, user: 401, developer: 401, admin: 401 },
  user: { none: 401, wrong: 401, revoked: 401, user: "in", developer: "in", admin: "in" },
  developer: { none: 401, wrong: 401, revoked: 401, user: 403, developer: "in", admin: "in" },
  admin: { none: 401, wrong: 401, revoked: 401, user: 403, developer: 403, admin: "in" },
};

test("every route lets in exactly the roles that it should", async () => {
  const { url, as, user, developer, admin } = await serve();
  const revoked = await as("admin");
  await admin.send("DELETE", `/keys/${revoked.id}`);
  const clients = { none: clientOf(url), wrong: clientOf(url, "tlk_made-up"), revoked, user, developer, admin };
  const seen = {};
  for (const { id, method, path } of ROUTES) {
    seen[id] = {};
    for (const [name, client] of Object.entries(clients)) {
      const response = await client.raw(method.toUpperCase(), path.replace(/\{\w+\}/g, randomUUID()));
      await response.arrayBuffer();
      seen[id][name] = [200, 204, 400, 404].includes(response.status) ? "in" : response.status;
    }
  }
  const expected = Object.entries(LEAST_ROLE).flatMap(([role, ids]) =>
    ids.split(/\s+/).map((id) => [id, OUTCOMES[role]]),
  );
  expect(seen).toEqual(Object.fromEntries(expected));
  expect((await clientOf(url).send("GET", "/absent")).status).toBe(401);
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  expect(await (await user.raw("GET", "/metrics")).text()).toContain('teamloom_sessions{status="queued"} 0');
});

test("a sign-in link works once and only for signing in, and the console's pages carry a strict policy", async () => {
  const webRoot = scratch().dir;
  writeFileSync(join(webRoot, "index.html"), "<title>console</title>");
  const { url, signInLink = "" } = await serve(undefined, { webRoot });
  const link = clientOf(url, signInLink.split("#code=")[1]);
  expect((await link.send("GET", "/me")).status).toBe(401);
  const tries = await Promise.all([1, 2, 3].map(() => link.send("POST", "/sign-in")));
  expect(tries.map(({ status }) => status).sort()).toEqual([200, 401, 401]);
  const browser = clientOf(url, tries.find(({ status }) => status === 200)?.body.key);
  expect(await browser.get("/me")).toMatchObject({ role: "admin", expires_at: expect.any(String) });
  await browser.post("/sign-out");
  expect((await browser.send("GET", "/me")).status).toBe(401);

  const page = await fetch(`${url}/sessions/some/screen`);
  expect(await page.text()).toBe("<title>console</title>");
  expect(page.headers.get("content-security-policy")).toContain("script-src 'self';");
  expect((await fetch(`${url}/assets/absent.js`)).status).toBe(404);
});

test("a Developer can neither write, change, delete nor start what reaches the host", async () => {
  const { dir, developer, admin, model } = await serve();
  const fields = {
    agents: {
      base_url: { base_url: model.url },
      "permissions.mode": { permissions: { mode: "bypassPermissions" } },
      "permissions.allow": { permissions: { allow: ["Unsandboxed"] } },
      "permissions.directories": { permissions: { directories: [dir] } },
      hooks: { hooks: [{ event: "Stop", command: "true" }] },
      "mcp_servers.own": { mcp_servers: { own: { type: "stdio", command: "true" } } },
    },
    environments: {
      "workspace.path": { workspace: { type: "folder", path: dir } },
      "workspace.url": { workspace: { type: "git", url: `FILE://${dir}` } },
      "network.shell": { network: { enabled: true, shell: true } },
      "network.private_hosts": { network: { enabled: true, private_hosts: ["127.0.0.1"] } },
      ...Object.fromEntries(
        ["LD_PRELOAD", "PATH", "BASH_ENV", "https_proxy", "SSL_CERT_FILE", "NODE_OPTIONS"].map((name) => [
          `variables.${name}`,
          { variables: { [name]: "x" } },
        ]),
      ),
    },
  };
  for (const [kind, definitions] of Object.entries(fields)) {
    const own = await developer.post(`/${kind}`, { name: "Mine" });
    for (const [field, more] of Object.entries(definitions)) {
      const definition = { name: "Wide", ...more };
      const refused = { status: 403, body: { code: "forbidden", details: { field } } };
      expect(await developer.send("POST", `/${kind}`, definition)).toMatchObject(refused);
      expect(await developer.send("PUT", `/${kind}/${own.id}`, definition)).toMatchObject(refused);
      const { id } = await admin.post(`/${kind}`, definition);
      expect(await developer.send("PUT", `/${kind}/${id}`, { name: "Taken" })).toMatchObject(refused);
      expect(await developer.send("DELETE", `/${kind}/${id}`)).toMatchObject(refused);
      const request = await developer.request({ [`${kind.slice(0, -1)}_id`]: id });
      expect((await developer.send("POST", "/sessions", request)).status).toBe(403);
      if (kind !== "agents") continue;
      const agent_id = await developer.agent({ multiagent: { agents: [{ id }] } });
      expect((await developer.send("POST", "/sessions", { ...request, agent_id })).status).toBe(403);
    }
  }
});

test("a Developer steers a session that reaches the host only if an Admin opened it", async () => {
  const { dir, developer, admin } = await serve();
  const workspace = { type: "folder", path: dir };
  expect((await developer.send("POST", "/environments", { name: "Early", open_to_developers: true })).status).toBe(403);
  const closed = await admin.launch({ environment_id: await admin.environment({ workspace }) });
  expect((await developer.send("POST", `${closed}/events`, { message: "Hello." })).status).toBe(403);
  expect(await developer.get(closed)).toMatchObject({ can_steer: false });
  const open = await developer.launch({
    environment_id: await admin.environment({ workspace, open_to_developers: true }),
  });
  expect(await developer.reaches(open, "completed")).toMatchObject({ can_steer: true });
});

test("errors name the field at fault", async () => {
  const { developer, admin } = await serve();
  const faults: [string, object][] = [
    ["team.mode", { team: { mode: "sometimes" } }],
    ["message", { message: " " }],
    ["agent_id", { agent_id: randomUUID() }],
    ["permissions", { permissions: { mode: "bypassPermissions" } }],
    ["files.0.content", { files: [{ path: "a", content: "aGk=aGk=", encoding: "base64" }] }],
    ["files.0.path", { files: ["a", "/workspace/a"].map((path) => ({ path, content: "" })) }],
    ["files.2.path", { files: ["a", "ab", "a/b"].map((path) => ({ path, content: "" })) }],
    ["environment_id", { environment_version: 2 }],
    ...["../out", "/out", "a/../../out", ".git", "sub/.claude/settings.json"].map((path): [string, object] => [
      "files.0.path",
      { files: [{ path, content: "" }] },
    ]),
  ];
  for (const [field, more] of faults) {
    const answer = await developer.send("POST", "/sessions", await developer.request(more));
    expect(answer).toMatchObject({ status: 400, body: { code: "invalid_request", details: { field } } });
  }
  for (const url of ["ext::sh -c true", "ssh://host/repo", "--upload-pack=true", "https://user:pass@host/repo"]) {
    const answer = await developer.send("POST", "/environments", { name: "Git", workspace: { type: "git", url } });
    expect(answer.body.details).toEqual({ field: "workspace.url" });
  }
  const workspace = { type: "folder", path: `${process.execPath}/below` };
  expect((await admin.send("POST", "/environments", { name: "F", workspace })).body.details).toEqual({
    field: "workspace.path",
  });
  expect(await developer.get("/agents?page_token=")).toEqual(await developer.get("/agents"));
  const skills = [{ name: "peek", description: "", body: "", directory: "/" }];
  expect((await developer.send("POST", "/agents", { name: "A", skills })).body.details).toEqual({
    field: "skills.0.directory",
  });
  expect((await developer.send("GET", "/sessions?limit=1001")).body.details).toEqual({ field: "limit" });
  expect((await developer.send("POST", "/agents", { name: "x".repeat(5 * 2 ** 20) })).status).toBe(413);
});

test.each([
  [201, 10],
  [413, 5 * 2 ** 20],
])("a chunked body gets %i with a name of %i characters", async (status, length) => {
  const { developer, url } = await serve();
  const body = new Blob([JSON.stringify({ name: "x".repeat(length) })]).stream();
  const request = { method: "POST", headers: { authorization: `Bearer ${developer.key}` }, body, duplex: "half" };
  expect((await fetch(`${url}/managed-agents/v1/agents`, request)).status).toBe(status);
});
