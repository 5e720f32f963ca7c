import { type Attributes, type Span, SpanStatusCode, trace } from "@opentelemetry/api";

/** Runs work in an OpenTelemetry span named by the GenAI conventions. Spans hold names and counts, never content. */
export function traced<Result>(
  operation: "invoke_agent" | "chat" | "execute_tool",
  subject: string,
  attributes: Attributes,
  work: (span: Span) => Promise<Result>,
): Promise<Result> {
  const options = { attributes: { "gen_ai.operation.name": operation, ...attributes } };
  // Asked for each time, since the host may register its provider late, and through another copy of the API.
  return trace.getTracer("teamloom").startActiveSpan(`${operation} ${subject}`, options, async (span) => {
    try {
      return await work(span);
    } catch (error) {
      span.setAttribute("error.type", error instanceof Error ? error.name : "_OTHER");
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  });
}
