import TurndownService from "turndown";

const UNREAD = new Set(["script", "style", "noscript", "template", "svg", "iframe", "nav"]);

/** The part of a DOM element that the rules below use. */
interface PageElement {
  nodeName: string;
  textContent: string;
  getAttribute(name: string): string | null;
}

/** A page as a model reads it best: without scripts and menus, and with links that can be fetched as they stand. */
export function markdownOf(html: string, pageUrl: string): string {
  const linkTo = (text: string, target: string | null): string => {
    const url =
      target && !target.startsWith("#") && URL.canParse(target, pageUrl) ? new URL(target, pageUrl) : undefined;
    return text && url && /^(https?|mailto):$/.test(url.protocol) ? `[${text}](${url.href})` : text;
  };
  const service = new TurndownService({ headingStyle: "atx", bulletListMarker: "-" });
  const render = (
    filter: TurndownService.Filter,
    replacement: (content: string, node: PageElement) => string,
  ): void => {
    service.addRule(String(filter), { filter, replacement });
  };
  // Nothing renders this text, and backslashes would spoil the names that a model copies from it.
  service.escape = (text) => text;
  service.remove((node: PageElement) => UNREAD.has(node.nodeName.toLowerCase()));
  render("title", (content) => `\n\n${content}\n\n`);
  render("a", (content, node) => linkTo(content.trim(), node.getAttribute("href")));
  render("img", (_, node) => linkTo(node.getAttribute("alt") ?? "", node.getAttribute("src")));
  render("pre", (_, node) => `\n\n\`\`\`\n${node.textContent.trimEnd()}\n\`\`\`\n\n`);
  render("tr", (content) => `\n|${content}\n`);
  render(["th", "td"], (content) => ` ${content.trim()} |`);
  render(["thead", "tbody"], (content) => content);
  return service.turndown(html);
}
