import { describe, expect, it } from "vitest";
import { callsOf, type Message } from "../core/messages.ts";
import { calls, fails, says, scripted, thinks } from "../testing.ts";
import { adopt, ask, GO, turn } from "./models.fixture.ts";

describe("the scripted model", () => {
  it("plays its steps in order at a known cost of nothing", async () => {
    const script = scripted([[says("Looking."), calls("read", { file_path: "a" })], says("Done.")]);
    const model = await adopt(script);
    const first = await ask(model);
    expect(first.parts).toMatchObject([{ text: "Looking." }, { name: "read", input: { file_path: "a" } }]);
    expect(first.usage).toMatchObject({ calls: 1, costUsd: 0, unpricedCalls: 0 });
    expect(() => script.expectExhausted()).toThrow("1 unused");
    await ask(model, { history: [GO, ...turn(model, first), { role: "user", text: "mail" }] });
    expect(script.requests[1]).toMatchObject({
      system: "Be brief.",
      tools: ["read", "write"],
      opening: "go",
      last: "ok\nmail",
      step: 1,
    });
    script.expectExhausted();
  });

  it("costs what settings say", async () => {
    const usage = { inputTokens: 1e6, outputTokens: 2e6, cacheReadTokens: 3e6, cacheWriteTokens: 4e6 };
    const model = await adopt(scripted([says("x", { usage })]), { price: { input: 1, output: 10, cacheRead: 0.1 } });
    expect((await ask(model)).usage).toEqual({ ...usage, calls: 1, costUsd: 25.3, unpricedCalls: 0 });
  });

  it("surfaces an exception at once, whatever it looks like", async () => {
    const script = scripted(() => {
      throw Object.assign(new Error("overloaded"), { statusCode: 529 });
    });
    await expect(ask(await adopt(script))).rejects.toMatchObject({
      fault: "setup",
      message: expect.stringMatching(/overloaded/),
    });
    expect(script.requests).toHaveLength(1);
    expect(() => script.expectExhausted()).toThrow("overloaded");
  });

  it("can be aborted while a script hangs", async () => {
    const stop = new AbortController();
    const script = scripted(() => new Promise(() => stop.abort(new Error("stop"))));
    await expect(ask(await adopt(script), {}, { signal: stop.signal })).rejects.toThrow("stop");
    expect(script.requests[0]?.signal.aborted).toBe(true);
  });

  it("plays provider faults", async () => {
    const model = await adopt(scripted([fails({ status: 429, retryAfterSeconds: 0 }), fails({ overflow: true })]));
    await expect(ask(model)).rejects.toMatchObject({ fault: "overflow" });
  });

  const call: Message = {
    role: "assistant",
    model: "a/b",
    parts: [{ type: "call", id: "c", name: "read", input: {} }],
  };
  const result: Message = { role: "tool", results: [{ callId: "c", name: "read", text: "ok" }] };
  it.each([
    ["does not start", []],
    ["ends with a reply", [GO, call]],
    ["[c] are open", [GO, call, GO]],
    ["answers the calls [c]", [GO, result]],
    ["repeats the call id", [GO, call, result, call, result]],
    ["is empty", [GO, { role: "tool", results: [] }]],
  ] as [string, Message[]][])("refuses a history: %s", async (problem, history) => {
    await expect(ask(await adopt(scripted([says("x")])), { history })).rejects.toThrow(problem);
  });
});

describe("a weak model's reply", () => {
  it.each([
    [calls("write", '{"content": "ab'), /not valid JSON/],
    [calls("write", '{"content": "ab', { cutOff: true }), /length limit/],
    [calls("write", "", { cutOff: true }), /length limit/],
    [calls("write", "[1]"), /not an object/],
  ])("keeps a broken call from running: %j", async (step, fault) => {
    const { parts } = await ask(await adopt(scripted([step])));
    expect(parts).toEqual([
      { type: "call", id: expect.any(String), name: "write", input: {}, fault: expect.stringMatching(fault) },
    ]);
  });

  it.each(["", " ", "null", "{}", '"{}"'])("takes %j as no arguments", async (json) => {
    const { parts } = await ask(await adopt(scripted([calls("read", json)])));
    expect(parts).toEqual([{ type: "call", id: expect.any(String), name: "read", input: {} }]);
  });

  it("replays with odd ids and names", async () => {
    const ids = ["", "call_0", "same-id-twice", "same-id-twice", "functions.read:0", "x".repeat(99)];
    const names = ["", " read ", "a.b c", "é", "9", "y".repeat(99)];
    const model = await adopt(scripted(() => ids.map((id, index) => calls(String(names[index]), {}, { id }))));
    const history = [GO];
    for (let step = 0; step < 3; step++) history.push(...turn(model, await ask(model, { history })));
    const made = history.flatMap((message) => (message.role === "assistant" ? callsOf(message.parts) : []));
    expect(new Set(made.map((one) => one.id)).size).toBe(18);
    expect(made[1]?.name).toBe("read");
  });

  it.each([
    ["empty", []],
    ["empty", says(" \n")],
    ["empty", thinks("hm")],
    ["cut_off", says("It beg", { cutOff: true })],
    ["call_as_text", says('{"name": "read", "arguments": {"file_path": "a"}}')],
    ["call_as_text", says('I will read it.\n```json\n[{"name": "read", "parameters": {}}]\n```\n')],
    ["call_as_text", says('<tool_call>\n{"name": "read", "arguments": {')],
    ["call_as_text", says("<tool_call>\n<function=write>\n<parameter=file_path>a")],
    [undefined, says('{"name": "teamloom", "arguments": {}}')],
    [undefined, says('{"name": "read", "count": 3}')],
    [undefined, says('{"name": "read", "description": "Reads.", "parameters": {}}')],
    [undefined, says('The log has {"name": "read", "arguments": {}} in line 3.')],
    [undefined, says("Qwen writes `<function=read>` for a call.")],
  ])("has the flaw %s and replays: %j", async (flaw, step) => {
    const model = await adopt(scripted([step, says("fine")]));
    const reply = await ask(model);
    expect(reply.flaw).toBe(flaw);
    expect((await ask(model, { history: [GO, ...turn(model, reply)] })).flaw).toBeUndefined();
  });
});
