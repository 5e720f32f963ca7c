import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateApi } from "swagger-typescript-api";
import { expect, test, vi } from "vitest";
import { serve } from "./server.fixture.ts";
import { teamOf } from "./stand-in.fixture.ts";

test("a client generated from the OpenAPI document drives a whole team", async () => {
  const { url, dir, developer } = await serve(teamOf(3));
  const spec = await developer.get("/openapi.json");
  const baseUrl = url + spec.servers[0].url;
  const { files } = await generateApi({ spec, output: false, silent: true, moduleNameFirstTag: true });
  writeFileSync(join(dir, "client.ts"), files[0].fileContent);
  const { Api } = await import(join(dir, "client.ts"));
  const { agents, environments, sessions } = new Api({
    baseUrl,
    securityWorker: () => ({ headers: { authorization: `Bearer ${developer.key}` } }),
  });

  const agent = await agents.createAgent({
    name: "Lead",
    multiagent: { team: { mode: "on" }, max_concurrent_threads: 2 },
  });
  const environment = await environments.createEnvironment({ name: "Empty" });
  const started = await sessions.createSession({
    agent_id: agent.data.id,
    environment_id: environment.data.id,
    message: "Go.",
  });
  const id = started.data.session_id;
  await vi.waitFor(async () => expect((await sessions.getSession(id)).data.status).toBe("completed"), {
    timeout: 25_000,
  });
  expect((await sessions.getBoard(id)).data.members).toHaveLength(3);
  expect((await sessions.listEvents(id, { types: "task.finished" })).data.data).toHaveLength(3);
  const [file] = (await sessions.listDeliverables(id)).data.data;
  expect(await (await sessions.downloadDeliverable(id, file.id)).text()).toBe("# T1");
  expect((await sessions.deleteSession(id)).status).toBe(204);
});
