const IN_CODE_MARKS = /(```|~~~)[\s\S]*?(?:\1|$)|`[^`\n]*`/g;

/** Indented, quoted, a comment or a diff's; or ending as a statement does. */
const PASTED_LINE = /^(?:\s|[>+]|\/[/*]|-@)|[;({}]$/;

/** Nothing but decorators, or decorators before a declaration. */
const DECORATORS = /^(?:@\S+(?:\s+|$))+(?:$|(?:class|def|export|public|private|protected|static|async)\s)/;

/** A word of its own, and so not part of an address, a path, a package's name or a call. */
const MENTION = /(?<=^|[\s,]|\s\()@([\p{L}\p{N}_-]+)(?=[.,;:!?)]*(?:\s|$)|,@|[，。、：！？])/gu;

/**
 * The names, in lower case, that a message's prose addresses with `@`. Doubt counts against one: a false mention
 * spends money, while the leader still reads a missed one and can delegate.
 */
export function mentionsIn(text: string): Set<string> {
  const lines = text
    .replace(IN_CODE_MARKS, "…")
    .split("\n")
    .filter((line) => line.trim());
  // A template literal is indented as a whole.
  const margin = /^\s*/.exec(lines[0] ?? "")?.[0] ?? "";
  const prose = lines
    .map((line) => (line.startsWith(margin) ? line.slice(margin.length) : line).trimEnd())
    .filter((line) => !PASTED_LINE.test(line) && (lines.length === 1 || !DECORATORS.test(line)));
  return new Set(Array.from(prose.join("\n").matchAll(MENTION), ([, name = ""]) => name.toLowerCase()));
}
