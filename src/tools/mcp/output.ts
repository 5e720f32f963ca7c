import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { Image } from "../../core/messages.ts";
import { canShow } from "../image.ts";
import type { ToolOutput } from "../tool.ts";

const MAX_IMAGES = 10;

/** A server's result as a model can take it. What must be left out is named. */
export function outputOf({ content, structuredContent, isError }: CallToolResult, takesImages: boolean): ToolOutput {
  const images: Image[] = [];
  const binary = (mediaType = "binary data", base64: string): string => {
    if (!takesImages || images.length >= MAX_IMAGES || !canShow({ mediaType, base64 })) {
      return `[${mediaType}, ${Buffer.byteLength(base64, "base64")} bytes, cannot be shown]`;
    }
    return `[image ${images.push({ mediaType, base64 })}]`;
  };
  const textOf = (block: ContentBlock): string => {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return `[${block.name}](${block.uri}) ${block.description ?? ""}`.trim();
    if (block.type !== "resource") return binary(block.mimeType, block.data);
    const { resource } = block;
    return `${resource.uri}\n${"text" in resource ? resource.text : binary(resource.mimeType, resource.blob)}`;
  };
  const parts = content.map(textOf);
  if (structuredContent !== undefined && !repeats(parts.join("\n"), structuredContent)) {
    parts.push(JSON.stringify(structuredContent));
  }
  return { text: parts.join("\n") || "No output.", ...(isError && { isError }), ...(images.length > 0 && { images }) };
}

/** Most servers repeat a structured result as text, and a model need not pay for it twice. */
function repeats(text: string, structured: unknown): boolean {
  const values = [structured, ...(Object.keys(structured ?? {}).length === 1 ? Object.values(structured ?? {}) : [])];
  const bare = (json: string): string => json.replace(/\s/g, "");
  return values.some((value) => value === text || bare(JSON.stringify(value)) === bare(text));
}
