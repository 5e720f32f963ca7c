import { expect, test } from "vitest";
import { z } from "zod";
import { tool } from "../../src/index.ts";
import { calls, says } from "../../src/testing.ts";
import { hang } from "../team.fixture.ts";
import { gate, library } from "./library.fixture.ts";

const plain = { name: "act", description: "Acts.", input: z.object({}), run: () => "acted" };

test.each([
  ["zod", z.object({ a: z.number() })],
  ["zod-made JSON", z.toJSONSchema(z.object({ a: z.number() }))],
  ["JSON", { type: "object", properties: { a: { type: "number" } }, required: ["a"] }],
])("input that fails a %s schema goes back to the model, and never reaches the function", async (_, input) => {
  const seen: unknown[] = [];
  const tools = [tool({ ...plain, input, run: (given) => seen.push(given) })];
  const { session, model } = library([calls("act", { a: "x" }), calls("act", { a: 2 }), says("Done.")], {
    agent: { tools },
  });

  expect(await session.send("Go.")).toMatchObject({ status: "completed" });
  expect(seen).toEqual([{ a: 2 }]);
  expect(model.requests[0].tools).toEqual(["act"]);
  expect(model.requests[1].last).toContain("Wrong input: a:");
});

const circular: Record<string, unknown> = {};
circular.self = circular;

test.each([
  [() => undefined, "(no output)"],
  [() => null, "null"],
  [() => ({ big: 5n, map: new Map([["a", 1]]), set: new Set([1]) }), '{"big":"5","map":[["a",1]],"set":[1]}'],
  [() => circular, "The call succeeded"],
  [() => Promise.reject(new Error("out of stock")), "out of stock"],
  [() => Promise.reject("plain words"), "plain words"],
])("whatever a tool returns or throws reaches the model as text (%#)", async (run, text) => {
  const { session, model } = library([calls("act"), says("Done.")], { agent: { tools: [tool({ ...plain, run })] } });
  expect(await session.send("Go.")).toMatchObject({ status: "completed" });
  expect(model.requests[1].last).toContain(text);
});

test("cancelling a run aborts its tool's signal", async () => {
  const [running, abort] = [gate(), new AbortController()];
  let seen: AbortSignal | undefined;
  const run = (_: unknown, context: { signal: AbortSignal }) => {
    seen = context.signal;
    running.open();
    return hang(context);
  };
  const { session } = library([calls("act")], { agent: { tools: [tool({ ...plain, run })] } });
  const result = session.send("Go.", { signal: abort.signal });
  await running.opened;
  abort.abort();
  expect(await result).toMatchObject({ status: "cancelled" });
  expect(seen?.aborted).toBe(true);
});

test("in mode ask, only a tool that may change something needs a yes, and a throwing confirm is a no", async () => {
  const asked: string[] = [];
  const { session, model } = library([[calls("look"), calls("act")], says("Done.")], {
    agent: { tools: [tool(plain), tool({ ...plain, name: "look", readOnly: true, run: () => "looked" })] },
    permissions: { mode: "ask" },
    confirm({ what }) {
      asked.push(what);
      throw new Error("no terminal");
    },
  });
  await session.send("Go.");
  expect(asked).toEqual(["use the tool act"]);
  expect(model.requests[1].last).toContain("looked");
  expect(model.requests[1].last).not.toContain("acted");
});

test.each([
  [{ name: "look up" }, "expected a letter"],
  [{ name: "CreateTask" }, "Teamloom's own"],
  [{ name: "mcp__a__b" }, "Teamloom's own"],
  [{ input: z.string() }, "schema of an object"],
  [{ input: undefined }, "zod 4 schema or a JSON Schema"],
  [{ execute: () => 1 }, '"execute"'],
])("a wrong tool is refused: %o", (wrong, message) => {
  expect(() => tool({ ...plain, ...wrong })).toThrow(message);
});

test("a refinement may be async and may throw, and a null arrives where the schema allows one", async () => {
  const seen: unknown[] = [];
  const id = z.string().refine(async (id) => (id === "down" ? Promise.reject(new Error("no database")) : id === "a"));
  const input = z.object({ id, due: z.string().nullish(), size: z.coerce.number().optional() });
  const tries = ["down", "b", "a"].map((id) => calls("act", { id, due: null, size: null }));
  const tools = [tool({ ...plain, input, run: (given) => seen.push(given) })];
  const { session, model } = library([tries, says("Done.")], { agent: { tools } });
  await session.send("Go.");
  expect(model.requests[1].last).toMatch(/^no database\nWrong input: id:/);
  expect(seen).toEqual([{ id: "a", due: null }]);
});
