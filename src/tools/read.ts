import { type FileHandle, readdir } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { Refusal } from "../core/refusal.ts";
import { explained, inspect, MAX_FILE_BYTES, versionOf, withFile } from "../workspace/files.ts";
import { type PageRequest, readPage } from "../workspace/page.ts";
import { coveredBy, type Location } from "../workspace/paths.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "./image.ts";
import { defineTool, type ToolOutput } from "./tool.ts";
import { judgedLocation, pathAccess, type WorkspaceContext } from "./workspace-context.ts";

const DEFAULT_LINES = 2_000;
/** Room for the line that says how to read on. */
const FOOTER = 80;
const SAMPLE_BYTES = 8_192;

export const read = defineTool({
  name: "read",
  description: "Read a file as numbered lines, view an image, or list a folder. Long files come in pages.",
  effect: "reads",
  input: z.object({
    file_path: z.string(),
    offset: z.int().min(0).optional().describe("First line"),
    limit: z.int().min(1).optional().describe("Number of lines"),
  }),
  access: (input, context: WorkspaceContext) =>
    pathAccess({ kind: "read", tool: "read" }, input, input.file_path, context),
  async run(input, context): Promise<ToolOutput> {
    const location = await judgedLocation(input, input.file_path, context);
    const request = {
      offset: input.offset || 1,
      lines: input.limit ?? DEFAULT_LINES,
      characters: context.outputLimit - FOOTER,
    };
    if ((await inspect(location)).isDirectory()) {
      return { text: (await page([await listing(location, context)], request)) || "The folder is empty." };
    }
    return withFile(location, async (file, { size }) => {
      const content = size <= MAX_FILE_BYTES ? await file.readFile() : undefined;
      const output = await present(content ?? file, size, request, context);
      return { ...output, file: { path: location.realPath, version: content && versionOf(content) } };
    });
  },
});

/** `source` is the whole content, or the open file if it is too large to hold. */
async function present(
  source: Buffer | FileHandle,
  size: number,
  request: PageRequest,
  { takesImages, signal }: WorkspaceContext,
): Promise<ToolOutput> {
  const whole = Buffer.isBuffer(source);
  const sample = whole ? source.subarray(0, SAMPLE_BYTES) : (await source.read({ position: 0 })).buffer;
  const mediaType = imageTypeOf(sample);
  if (mediaType) {
    const text = `An image (${mediaType}, ${size} bytes).`;
    if (!takesImages) return { text: `${text} You cannot view images.` };
    if (!whole || size > MAX_IMAGE_BYTES) return { text: `${text} Shrink it to ${MAX_IMAGE_BYTES} bytes to view it.` };
    return { text, images: [{ mediaType, base64: source.toString("base64") }] };
  }
  if (sample.includes(0)) return { text: `A binary file of ${size} bytes, which cannot be shown as text.` };
  const chunks = whole
    ? [new TextDecoder().decode(source)]
    : source.createReadStream({ start: 0, encoding: "utf8", autoClose: false, signal });
  return { text: (await page(chunks, request)) || "The file is empty." };
}

async function page(chunks: AsyncIterable<string> | string[], request: PageRequest): Promise<string> {
  const { text, last, more } = await readPage(chunks, request);
  if (last > 0 && last < request.offset) throw new Refusal(`The offset is past the end: there are ${last} lines.`);
  return more ? `${text}\n[There is more. Read on with offset ${last + 1}.]` : text;
}

async function listing({ path, realPath }: Location, { confinement }: WorkspaceContext): Promise<string> {
  const isHidden = coveredBy(confinement.hidden);
  const entries = await explained(path, readdir(realPath, { withFileTypes: true }));
  return entries
    .filter(({ name }) => !isHidden(join(realPath, name)) && !isHidden(join(path, name)))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort()
    .join("\n");
}
