import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type TurndownService from "turndown";
import { Refusal } from "../../core/refusal.ts";

const CONVERSION_SECONDS = 60;
const CONVERSION_MEGABYTES = 1024;

const PROGRAM = `const { parentPort, workerData: [turndown, html, url] } = require("node:worker_threads");
parentPort.postMessage((${convert})(require(turndown), html, url));`;

/** The part of a DOM element that the rules below use. */
interface PageElement {
  nodeName: string;
  textContent: string;
  getAttribute(name: string): string | null;
}

/** A page as a model reads it best: without scripts and menus, and with links that can be fetched as they stand. */
export async function markdownOf(html: string, pageUrl: string, signal: AbortSignal): Promise<string> {
  // A large page takes seconds, for which every other session of this process would stand still.
  const worker = new Worker(PROGRAM, {
    eval: true,
    execArgv: [],
    workerData: [createRequire(import.meta.url).resolve("turndown"), html, pageUrl],
    resourceLimits: { maxOldGenerationSizeMb: CONVERSION_MEGABYTES },
  });
  const timer = setTimeout(
    () => worker.emit("error", new Error(`it took ${CONVERSION_SECONDS} seconds`)),
    CONVERSION_SECONDS * 1000,
  );
  try {
    const [markdown] = await once(worker, "message", { signal });
    return markdown;
  } catch (error) {
    signal.throwIfAborted();
    throw new Refusal(`The page could not be turned into text: ${(error as Error).message}.`);
  } finally {
    clearTimeout(timer);
    await worker.on("error", () => {}).terminate();
  }
}

/** Its source is the worker's program, so it can use nothing from outside itself. */
function convert(Turndown: typeof TurndownService, html: string, pageUrl: string): string {
  const unread = new Set(["script", "style", "noscript", "template", "svg", "iframe", "nav"]);
  const linkTo = (text: string, target: string | null): string => {
    const url =
      target && !target.startsWith("#") && URL.canParse(target, pageUrl) ? new URL(target, pageUrl) : undefined;
    return text && url && /^(https?|mailto):$/.test(url.protocol) ? `[${text}](${url.href})` : text;
  };
  const service = new Turndown({ headingStyle: "atx", bulletListMarker: "-" });
  const render = (
    filter: TurndownService.Filter,
    replacement: (content: string, node: PageElement) => string,
  ): void => {
    service.addRule(String(filter), { filter, replacement });
  };
  // Nothing renders this text, and backslashes would spoil the names that a model copies from it.
  service.escape = (text) => text;
  service.remove((node: PageElement) => unread.has(node.nodeName.toLowerCase()));
  render("title", (content) => `\n\n${content}\n\n`);
  render("a", (content, node) => linkTo(content.trim(), node.getAttribute("href")));
  render("img", (_, node) => linkTo(node.getAttribute("alt") ?? "", node.getAttribute("src")));
  render("pre", (_, node) => `\n\n\`\`\`\n${node.textContent.trimEnd()}\n\`\`\`\n\n`);
  render("tr", (content) => `\n|${content}\n`);
  render(["th", "td"], (content) => ` ${content.trim()} |`);
  render(["thead", "tbody"], (content) => content);
  return service.turndown(html);
}
