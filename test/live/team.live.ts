import { randomInt } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { Agent, Sessions } from "../../src/index.ts";
import { PROVIDERS } from "../../src/models/providers.ts";
import { scratch } from "../team.fixture.ts";

const BUDGET = { usd: 0.5, calls: 40 };
const TIME_LIMIT_MS = 300_000;
const BRIEF = `api.json and web.json each have the wrong port; ports.txt has the right ones. Post one task for each file and one review of both. No shell command is needed. Then tell me both ports.`;

const hosted = Object.entries(PROVIDERS).filter(([, { defaultModel }]) => defaultModel);
const named = process.env.TEAMLOOM_LIVE_MODELS?.match(/[^\s,]+/g);
const models =
  named ??
  hosted
    .filter(([, { keyVariables }]) => keyVariables.some((name) => process.env[name]))
    .map(([provider, { defaultModel }]) => `${provider}/${defaultModel}`);

if (!models.length) {
  const keys = hosted.map(([, { keyVariables }]) => keyVariables[0]).join(", ");
  throw new Error(
    `No key is set, so nothing was tested. Set any of ${keys}, or list models in TEAMLOOM_LIVE_MODELS, such as ollama/qwen3. Each model's run stops at $${BUDGET.usd.toFixed(2)} or ${BUDGET.calls} calls.`,
  );
}

test.each(models)("a team on %s fixes two files and has them reviewed", async (model) => {
  // New each time, so that only a model that reads the file can know them.
  const ports = { api: randomInt(10_000, 20_000), web: randomInt(20_000, 30_000) };
  const { dir, read, ...place } = scratch({
    "ports.txt": `api ${ports.api}\nweb ${ports.web}\n`,
    "api.json": '{ "name": "api", "port": 1 }\n',
    "web.json": '{ "name": "web", "port": 2 }\n',
  });
  const env = { ...process.env, ...place.env };
  const session = new Agent({ model }).session(dir, {
    env,
    team: { mode: "on" },
    budget: BUDGET,
    confirm: () => false,
  });
  const sessions = await Sessions.open({ env });
  onTestFinished(async () => {
    await session.close();
    await sessions.close();
  });

  const { status, reason, output, usage } = await session.send(BRIEF, { signal: AbortSignal.timeout(TIME_LIMIT_MS) });
  console.log(model, usage);
  expect({ status, reason }).toEqual({ status: "completed", reason: null });
  for (const [name, port] of Object.entries(ports)) {
    expect(JSON.parse(read(`${name}.json`))).toEqual({ name, port });
    expect(output).toContain(String(port));
  }
  expect((await sessions.board(session.id)).tasks).toContainEqual(
    expect.objectContaining({ kind: "review", status: "done" }),
  );
});
