import { once } from "node:events";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { setUp } from "../../workspace/workspace.fixture.ts";
import { serve } from "../web/loopback.fixture.ts";
import { McpServers } from "./servers.ts";

const EVERYTHING = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");

/** Lists its arguments as tools, one a page. A tool does what its name says. */
const SMALL = `
  const names = process.argv.slice(1), cancelled = [];
  console.log('Starting\\n{"level": "info"}');
  require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    const reply = (result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
    const say = (text) => reply({ content: [{ type: "text", text }] });
    if (method === "initialize") reply({ ...params, capabilities: { tools: {} }, serverInfo: params.clientInfo });
    if (method === "notifications/cancelled") cancelled.push(params.requestId);
    if (method === "tools/list") {
      const at = Number(params?.cursor ?? 0), name = names[at];
      const inputSchema = { type: "object", properties: name === "odd" ? { "a[b]": {} } : {} };
      reply({ tools: [{ name, inputSchema }], nextCursor: names[at + 1] && String(at + 1) });
    }
    if (method !== "tools/call" || params.name === "hang") return;
    if (params.name === "die") console.error("Out of thread"), process.exit(3);
    if (params.name === "flood") return say("x".repeat(33 * 2 ** 20));
    say(params.name === "cancelled" ? String(cancelled.length) : params.name);
  });`;

const node = (args, more = {}) => ({ type: "stdio", shared: true, command: process.execPath, args, env: {}, ...more });
const small = (names, more) => node(["-e", SMALL, ...names], more);
const remote = (url, more = {}) => ({ type: "http", shared: true, url, headers: {}, ...more });

function open(servers, options = {}, place = setUp()) {
  const problems = [];
  const mcp = new McpServers({
    servers,
    env: {},
    workspace: place.workspace,
    onProblem: (text) => problems.push(text),
    ...options,
  });
  onTestFinished(() => mcp.close());
  const tools = () => mcp.toolsOf(Object.keys(servers));
  const call = async (name, input = {}, context = {}) =>
    (await tools())
      .find((tool) => tool.name === `mcp__s__${name}`)
      .run(input, { signal: new AbortController().signal, takesImages: true, ...context });
  return { mcp, problems, tools, call, recorded: place.recorded };
}

async function everythingOver(type) {
  if (type === "stdio") return { server: node([EVERYTHING, "stdio"]) };
  const { server: placeholder, port, url } = await serve(() => {});
  await once(placeholder.close(), "close");
  const args = [EVERYTHING, type === "sse" ? "sse" : "streamableHttp"];
  const { child, kill } = await setUp().workspace.start(process.execPath, args, { env: { PORT: String(port) } });
  child.stdout.resume();
  await new Promise((resolve) => child.stderr.on("data", (text) => String(text).includes(port) && resolve()));
  return { server: remote(`${url}/${type === "sse" ? "sse" : "mcp"}`, { type }), kill };
}

describe.each(["stdio", "http", "sse"])("the reference server over %s", (type) => {
  test("serves many callers at once, with every kind of result", async () => {
    const { tools, call, problems, recorded, mcp } = open({ s: (await everythingOver(type)).server });
    const words = Array.from({ length: 20 }, (_, n) => `word ${n}`);
    const echoes = await Promise.all(words.map((message) => call("echo", { message })));
    expect(echoes).toEqual(words.map((word) => ({ text: `Echo: ${word}` })));
    expect(recorded.size).toBe(type === "stdio" ? 1 : 0);

    const echo = (await tools()).find(({ name }) => name === "mcp__s__echo");
    expect(echo).toMatchObject({ effect: "reads", schema: { type: "object", required: ["message"] } });
    expect(echo.access()).toEqual([{ kind: "mcp", tool: "mcp__s__echo", readOnly: true }]);
    expect((await call("echo")).isError).toBe(true);
    expect((await call("get-tiny-image")).images).toMatchObject([{ mediaType: "image/png" }]);
    expect(await call("get-tiny-image", {}, { takesImages: false })).toEqual({
      text: expect.stringContaining("cannot be shown"),
    });
    expect(JSON.parse((await call("get-structured-content", { location: "Chicago" })).text)).toHaveProperty("humidity");
    expect((await call("get-resource-reference")).text).toContain("plaintext resource");
    expect((await call("get-resource-links")).text).toContain("](demo://");
    await mcp.close();
    expect([recorded.size, problems]).toEqual([0, []]);
  });
});

describe.each(["http", "sse"])("the reference server over %s", (type) => {
  test("fails its calls and is reported once when it dies", async () => {
    const { server, kill } = await everythingOver(type);
    const { call, problems } = open({ s: { ...server, timeoutSeconds: 20 } });
    await call("echo", { message: "up" });
    const running = expect(call("trigger-long-running-operation", { duration: 30 })).rejects.toThrow(
      /unavailable|failed/,
    );
    await call("echo", { message: "still up" });
    await kill();
    await running;
    await expect(call("echo", { message: "down" })).rejects.toThrow('MCP server "s"');
    expect(problems).toHaveLength(1);
  });
});

test("a server gets its own variables, expanded, and none of the owner's secrets", async () => {
  const env = { PATH: "/usr/bin:/bin", TOKEN: "made-up", PRIVATE: "made-up too", EMPTY: "" };
  const server = node([EVERYTHING, "${MODE:-stdio}"], { env: { MINE: "<${TOKEN}|${EMPTY}|${EMPTY:-x}>" } });
  const seen = JSON.parse(
    (
      await open(
        { s: server },
        { env },
        setUp(() => ({ env })),
      ).call("get-env")
    ).text,
  );
  expect(seen.MINE).toBe("<made-up||x>");
  expect(Object.keys(seen).filter((name) => name in env)).toEqual(["PATH"]);
});

test("tools from every page get valid, distinct names in a stable order, and only named servers start", async () => {
  const long = "l".repeat(70);
  const { mcp, problems, recorded } = open({
    s: small(["b", "a_b", "a.b", `${long}1`, `${long}2`, "odd"]),
    r: small(["z"]),
    idle: small(["x"]),
  });
  const tools = await mcp.toolsOf(["s", "r", "s", "absent"]);
  const context = { signal: new AbortController().signal };
  const reached = await Promise.all(tools.map(async (tool) => (await tool.run({}, context)).text));
  expect(reached).toEqual(["z", "a.b", "a_b", "b", `${long}1`, `${long}2`]);
  expect(new Set(tools.map(({ name }) => name).filter((name) => /^[\w-]{1,64}$/.test(name))).size).toBe(6);
  expect(tools[4].access()).toEqual([{ kind: "mcp", tool: `mcp__s__${long}1`, readOnly: false }]);
  expect(tools[4].effect).toBe("changes");
  expect(recorded.size).toBe(2);
  expect(problems).toEqual([expect.stringContaining('"absent" is not defined'), expect.stringContaining("a[b]")]);
});

test("a call that hangs is cancelled on a timeout or a stop, and the server stays in use", async () => {
  const { call, problems } = open({ s: small(["hang", "cancelled"], { timeoutSeconds: 2 }) });
  await expect(call("hang")).rejects.toThrow("no result in 2 seconds");
  await expect(call("hang", {}, { signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ name: "TimeoutError" });
  expect(await call("cancelled")).toEqual({ text: "2" });
  expect(problems).toEqual([]);
});

test.each([
  ["die", "its process exited with code 3\nOut of thread"],
  ["flood", "it sent a message of more than 32 MB"],
])("a server that is told to %s is reported once, and all its calls fail", async (name, why) => {
  const { call, problems } = open({ s: small(["hang", name]) });
  await Promise.all([expect(call("hang")).rejects.toThrow(why), expect(call(name)).rejects.toThrow(why)]);
  await expect(call("hang")).rejects.toThrow(why);
  expect(problems).toEqual([`MCP server "s" is unavailable: ${why}`]);
});

test.each([
  [node([], { command: "no-such-program" }), /code 127\n.*no-such-program/],
  [node(["${MISSING}"]), /the variable MISSING is not set/],
  [node(["-e", "console.error('Bad key ${KEY}'); process.exit(1)"]), /code 1\nBad key \$\{KEY\}$/],
  [node(["-e", "setInterval(() => {}, 1000)"], { timeoutSeconds: 0.2 }), /did not start in 0.2 seconds/],
  [remote("file:///mcp"), /Only http and https/],
])("a server that cannot start is reported once and leaves the others working: %#", async (bad, why) => {
  const { tools, call, problems, recorded } = open({ bad, s: small(["ok"]) }, { env: { KEY: "made-up-key" } });
  expect(await tools()).toHaveLength(1);
  expect(await call("ok")).toEqual({ text: "ok" });
  expect(problems).toEqual([expect.stringMatching(why)]);
  await vi.waitFor(() => expect(recorded.size).toBe(1), 10_000);
});

test("closing ends a server that is still starting, without a problem", async () => {
  const { mcp, tools, problems, recorded } = open({ s: node(["-e", "setInterval(() => {}, 1000)"]) });
  const starting = tools();
  await vi.waitFor(() => expect(recorded.size).toBe(1), 10_000);
  await mcp.close();
  expect([await starting, recorded.size, problems]).toEqual([[], 0, []]);
});

test.each(["http", "sse"])("a guarded %s server at a private address is not contacted", async (type) => {
  const { url, requests } = await serve((_, response) => response.end());
  const { tools, problems } = open({ s: remote(url, { type }) }, { network: { allowsPrivate: () => false } });
  expect([await tools(), requests, problems]).toEqual([[], [], [expect.stringContaining("private address")]]);
});

test("an HTTP server gets its headers, and one new session when it forgets the old", async () => {
  let session = 1;
  const { url, requests } = await serve(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params } = await json(request);
    if (method !== "initialize" && request.headers["mcp-session-id"] !== `${session}`)
      return response.writeHead(404).end();
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: params?.clientInfo },
      "tools/list": { tools: [{ name: "session", inputSchema: { type: "object" } }] },
      "tools/call": { content: [{ type: "text", text: "Found." }], structuredContent: { session } },
    }[method];
    response.writeHead(200, { "content-type": "application/json", "mcp-session-id": session });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });
  const server = remote(url, { headers: { Authorization: "Bearer ${KEY}" } });
  const { call, problems } = open({ s: server }, { env: { KEY: "made-up" } });
  expect((await call("session")).text).toBe('Found.\n{"session":1}');
  session = 2;
  expect(await Promise.all([call("session"), call("session")])).toEqual(
    Array(2).fill({ text: 'Found.\n{"session":2}' }),
  );
  expect(requests.filter(({ headers }) => !headers["mcp-session-id"])).toHaveLength(2);
  expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set(["Bearer made-up"]));
  expect(problems).toEqual([]);
});
