import { ReadableStream } from "node:stream/web";
import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModelV3StreamPart as Part } from "@ai-sdk/provider";
import type { LanguageModel } from "../../models/models.ts";

const WORD_MS = 40;

/** A script gives its text in one piece. This lets it out at the pace of a model. */
export function wordByWord(model: LanguageModel): LanguageModel {
  return {
    ...model,
    async doStream(options) {
      const { stream } = await model.doStream(options);
      return { stream: ReadableStream.from(paced(stream as ReadableStream<Part>)) };
    },
  };
}

async function* paced(parts: AsyncIterable<Part>): AsyncGenerator<Part> {
  for await (const part of parts) {
    if (part.type !== "text-delta") yield part;
    else for (const delta of part.delta.split(/(?<=\S)(?=\s)/)) yield await sleep(WORD_MS, { ...part, delta });
  }
}
