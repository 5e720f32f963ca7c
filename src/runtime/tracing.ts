import { type Attributes, type Span, SpanStatusCode, trace } from "@opentelemetry/api";

const tracer = trace.getTracer("teamloom");

/** Runs work in an OpenTelemetry span named by the GenAI conventions. Spans hold names and counts, never content. */
export function traced<Result>(
  operation: "invoke_agent" | "chat" | "execute_tool",
  subject: string,
  attributes: Attributes,
  work: (span: Span) => Promise<Result>,
): Promise<Result> {
  const options = { attributes: { "gen_ai.operation.name": operation, ...attributes } };
  return tracer.startActiveSpan(`${operation} ${subject}`, options, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  });
}
