import type { ToolSpec } from "./model.ts";

/** More words than this before a JSON object make it an example in an answer. */
const MAX_LEAD_IN = 300;

/** The call markup of open models' chat templates, up to the tool's name. */
const MARKUP =
  /(?:<function=|<invoke name="|(?:<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>)[\s[]{0,20}(?:\{\s{0,20}"name":\s{0,20}")?)([\w-]+)/g;

/** Whether a reply tries to call one of its tools by writing the call out, as small models do. */
export function isCallAsText(text: string, tools: readonly ToolSpec[]): boolean {
  const isTool = (name: unknown): boolean => tools.some((tool) => tool.name === name);
  const outsideCode = text.split(/`+/).filter((_, index) => index % 2 === 0);
  if (outsideCode.some((prose) => [...prose.matchAll(MARKUP)].some((match) => isTool(match[1])))) return true;

  const start = text.search(/\[?\s{0,20}\{/);
  if (start < 0 || start > MAX_LEAD_IN) return false;
  try {
    const [first] = [JSON.parse(text.slice(start).trimEnd().replace(/```$/, ""))].flat();
    const call = first.function ?? first;
    const input = call.arguments ?? call.parameters ?? call.input ?? call.args;
    // With a description, it is a tool's definition.
    return isTool(call.name ?? call.tool) && input !== undefined && call.description === undefined;
  } catch {
    return false;
  }
}
