import { AsyncLocalStorage } from "node:async_hooks";
import { type Context, context, ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, test } from "vitest";
import { z } from "zod";
import { tool } from "../../src/index.ts";
import { calls, says } from "../../src/testing.ts";
import { library } from "./library.fixture.ts";

const exporter = new InMemorySpanExporter();
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));

const storage = new AsyncLocalStorage<Context>();
context.setGlobalContextManager({
  active: () => storage.getStore() ?? ROOT_CONTEXT,
  with: (active, work, self, ...args) => storage.run(active, () => work.call(self, ...args)),
  bind: (_, target) => target,
  enable() {
    return this;
  },
  disable() {
    return this;
  },
});

test("a run is a span under the host's, with one below it for each model call and tool, and no content", async () => {
  const run = () => Promise.reject(new Error("private failure"));
  const { session } = library(
    [calls("act", { word: "private" }, { usage: { inputTokens: 7, outputTokens: 3 } }), says("private answer")],
    { agent: { name: "clerk", tools: [tool({ name: "act", description: "Acts.", input: z.object({}), run })] } },
  );
  await trace
    .getTracer("host")
    .startActiveSpan("request", (span) => session.send("private request").finally(() => span.end()));

  const spans = exporter.getFinishedSpans();
  const nameOf = (id?: string) => spans.find((span) => span.spanContext().spanId === id)?.name;
  expect(spans.map(({ name, parentSpanContext }) => [name, nameOf(parentSpanContext?.spanId)])).toEqual([
    ["chat scripted/model", "invoke_agent clerk"],
    ["execute_tool act", "invoke_agent clerk"],
    ["chat scripted/model", "invoke_agent clerk"],
    ["invoke_agent clerk", "request"],
    ["request", undefined],
  ]);
  expect(spans[0].attributes).toMatchObject({ "gen_ai.usage.input_tokens": 7, "gen_ai.usage.output_tokens": 3 });
  expect(spans[1].status.code).toBe(SpanStatusCode.ERROR);
  expect(JSON.stringify(spans.map(({ attributes, events, status }) => [attributes, events, status]))).not.toContain(
    "private",
  );
});
