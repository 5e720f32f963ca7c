import { MIMEType } from "node:util";
import { z } from "zod";
import { endingWhole, oneLine } from "../core/clip.ts";
import { Refusal } from "../core/refusal.ts";
import { canShow } from "./image.ts";
import { defineTool, type ToolContext, type ToolOutput } from "./tool.ts";
import { DOWNLOAD_MEGABYTES, type Download, download } from "./web/download.ts";
import { type Network, redirectOf } from "./web/http-client.ts";
import { markdownOf } from "./web/markdown.ts";

export interface WebFetchContext extends ToolContext {
  network: Network;
  /** Whose call it is. Nobody else is given a page that it has begun to read. */
  session: object;
  /** Where the proxy variables are read. Default: the process's. */
  env?: NodeJS.ProcessEnv;
}

const HEADERS = { accept: "text/markdown, text/html;q=0.9, */*;q=0.8", "user-agent": "Teamloom" };
const TEXT_TYPES = /^text\/|[/+-](json|ndjson|xml|yaml|toml|javascript|typescript|sh)$/;
/** Characters kept free for the line that names the next offset. */
const FOOTER_ROOM = 100;
const MAX_OPEN_PAGES = 4;

/** Each session's latest long pages by URL, so that the parts of one come from one download. */
const openPages = new WeakMap<object, Map<string, string>>();

export const webFetch = defineTool({
  name: "web_fetch",
  description: "Read a web page as Markdown. A long page names the offset to go on from.",
  input: z.object({
    url: z
      .string()
      .refine(isWebUrl, "must be a full http or https URL of at most 8,000 characters, without a user or password"),
    offset: z.int().min(0).optional(),
  }),
  effect: "reads",
  access: ({ url }) => [{ kind: "fetch", url: new URL(url).href }],
  async run({ url, offset = 0 }, context: WebFetchContext): Promise<ToolOutput> {
    const { signal, network, session, outputLimit, env = process.env } = context;
    const open = offset > 0 && openPages.get(session)?.get(url);
    if (open) return { text: partOf(open, offset, outputLimit) };

    const page = await download(new URL(url), { headers: HEADERS }, { signal, network, env });
    const { response, body, cut } = page;

    const elsewhere = redirectOf(response);
    if (elsewhere) return { text: `This URL redirects to ${elsewhere.href}\nCall web_fetch with that URL to follow.` };

    const type = new MIMEType(response.headers.get("content-type") ?? "text/plain");
    if (!response.ok) {
      const said = TEXT_TYPES.test(type.essence) ? oneLine(await textOf(page, type, signal), 500) : "";
      return { text: `HTTP ${response.status} ${response.statusText}\n${said}`.trim(), isError: true };
    }
    if (type.type === "image" && context.takesImages) {
      const image = { mediaType: type.essence, base64: body.toString("base64") };
      if (canShow(image)) return { text: `An image (${type.essence}).`, images: [image] };
    }
    if (!TEXT_TYPES.test(type.essence)) {
      throw new Refusal(`This URL holds ${type.essence}, not text. Download it with a shell command if you need it.`);
    }
    const text =
      (await textOf(page, type, signal)) + (cut ? `\n\n[Only the first ${DOWNLOAD_MEGABYTES} MB were read.]` : "");
    keepOpen(session, url, text.length > outputLimit ? text : undefined);
    return { text: partOf(text || "The page has no text. It may need JavaScript.", offset, outputLimit) };
  },
});

function keepOpen(session: object, url: string, text: string | undefined): void {
  const pages = [...(openPages.get(session) ?? [])].filter(([known]) => known !== url);
  if (text) pages.push([url, text]);
  openPages.set(session, new Map(pages.slice(-MAX_OPEN_PAGES)));
}

function isWebUrl(text: string): boolean {
  if (text.length > 8000 || !URL.canParse(text)) return false;
  const { protocol, username, password } = new URL(text);
  return /^https?:$/.test(protocol) && !username && !password;
}

async function textOf({ response, body }: Download, type: MIMEType, signal: AbortSignal): Promise<string> {
  const text = new TextDecoder(type.params.get("charset") ?? "utf-8").decode(body);
  return type.subtype.includes("html") ? markdownOf(text, response.url, signal) : text;
}

function partOf(text: string, offset: number, limit: number): string {
  if (offset >= text.length) throw new Refusal(`The page has only ${text.length} characters. Use a smaller offset.`);
  if (text.length - offset <= limit) return text.slice(offset);
  const part = endingWhole(text.slice(offset, offset + limit - FOOTER_ROOM));
  const next = offset + part.length;
  return `${part}\n[${text.length - next} more characters. Go on with offset ${next}.]`;
}
