import { expect, onTestFinished, vi } from "vitest";
import { createLog } from "../../src/server/log.ts";
import { type ServerOptions, startServer } from "../../src/server/server.ts";
import { scratch } from "../team.fixture.ts";
import { MODEL, type Play, standIn, steps } from "./stand-in.fixture.ts";

export function clientOf(url: string, key?: string) {
  const raw = (method: string, path: string, body?: unknown, headers = {}) =>
    fetch(`${url}/managed-agents/v1${path}`, {
      method,
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
  const send = async (...request: Parameters<typeof raw>) => {
    const response = await raw(...request);
    return { status: response.status, body: JSON.parse((await response.text()) || "null") };
  };
  const ok = async (...request: Parameters<typeof raw>) => {
    const { status, body } = await send(...request);
    expect(status, JSON.stringify(body)).toBeLessThan(300);
    return body;
  };
  const get = (path: string) => ok("GET", path);
  const post = (path: string, body: unknown = {}) => ok("POST", path, body);
  /** A request for a session of the default agent and environment. */
  const request = async (more = {}) => ({
    agent_id: (await get("/agents")).data.at(-1).id,
    environment_id: (await get("/environments")).data.at(-1).id,
    message: "Go.",
    ...more,
  });
  return {
    key,
    raw,
    send,
    get,
    post,
    request,
    agent: async (definition = {}) => (await post("/agents", { name: "Builder", ...definition })).id,
    environment: async (definition = {}) => (await post("/environments", { name: "Place", ...definition })).id,
    /** Gives the session's path. */
    launch: async (more = {}) => `/sessions/${(await post("/sessions", await request(more))).session_id}`,
    reaches: (session: string, status: string) =>
      vi.waitFor(
        async () => {
          const read = await get(session);
          expect(read.status, read.reason).toBe(status);
          return read;
        },
        { timeout: 25_000 },
      ),
    results: async (session: string): Promise<string[]> =>
      (await get(`${session}/events?types=tool.finished`)).data.map(({ result }) => result.text),
  };
}

/** A real server with a home of its own, and a key for each role. Only its model is a stand-in. */
export async function serve(play: Play = steps(), { env, ...options }: Partial<ServerOptions> = {}, place = scratch()) {
  const model = await standIn(play);
  const logs: string[] = [];
  const log = createLog("debug", { write: (line) => void logs.push(line) });
  /** A server on the same home and model. */
  const another = async (more: Partial<ServerOptions> = {}) => {
    const started = await startServer({ port: 0, model: MODEL, baseUrl: model.url, env: place.env, log, ...more });
    let closed: Promise<void> | undefined;
    const close = () => (closed ??= started.close());
    onTestFinished(close);
    return { ...started, close };
  };
  const server = await another({ env: { ...place.env, ...env }, ...options });
  const admin = clientOf(server.url, server.adminKey);
  const as = async (role: string) => {
    const { id, key } = await admin.post("/keys", { name: role, role });
    return { ...clientOf(server.url, key), id };
  };
  return {
    ...place,
    ...server,
    model,
    logs,
    another,
    as,
    admin,
    developer: await as("developer"),
    user: await as("user"),
  };
}

/** The frames of an event stream, without its comments. */
export async function* framesOf(response: Response) {
  let rest = "";
  for await (const piece of (response.body as ReadableStream).pipeThrough(new TextDecoderStream())) {
    const frames = (rest + piece).split("\n\n");
    rest = frames.pop() ?? "";
    for (const frame of frames.filter((one) => !one.startsWith(":")))
      yield { id: /^id: (.*)/.exec(frame)?.[1], data: JSON.parse(frame.slice(frame.indexOf("data: ") + 6)) };
  }
}

export async function allFrames(response: Response) {
  const frames = [];
  for await (const frame of framesOf(response)) frames.push(frame);
  return frames;
}
