import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { Draft } from "./draft.ts";
import { BrokenStream } from "./failure.ts";
import { ModelError } from "./model.ts";
import type { Finish } from "./protocols.ts";

export interface StreamRules {
  idleMs: number;
  /** The wait for the first piece is a queue, however long. */
  queues: boolean;
  sawEnd?(finish: Finish): boolean;
}

export interface Streamed {
  draft: Draft;
  finish: Finish;
}

/** Sends one request and reads its stream to the end marker. It stops on an abort or silence even if the model does not. */
export function attempt(
  model: Pick<LanguageModelV3, "doStream">,
  request: LanguageModelV3CallOptions,
  rules: StreamRules,
  draft: Draft,
  signal: AbortSignal,
): Promise<Streamed> {
  const connection = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let stop: (reason: unknown) => void;
  const onAbort = (): void => stop(signal.reason);
  const onSilence = (): void =>
    stop(new BrokenStream(`nothing came for ${rules.idleMs / 1000} s (the endpoint's "idleTimeoutSeconds")`));
  const restartClock = (): void => {
    timer = timer?.refresh() ?? setTimeout(onSilence, rules.idleMs);
  };

  async function read(): Promise<Streamed> {
    if (!rules.queues) restartClock();
    const { stream } = await model.doStream({ ...request, abortSignal: connection.signal });
    let finish: Finish | undefined;
    try {
      for await (const piece of stream) {
        connection.signal.throwIfAborted();
        if (piece.type === "error") throw piece.error;
        if (piece.type === "finish") finish = piece;
        else if (draft.add(piece)) restartClock();
      }
    } catch (cause) {
      throw cause instanceof ModelError ? cause : new BrokenStream("the reply broke off", { cause });
    }
    if (!finish || !endedProperly(finish) || rules.sawEnd?.(finish) === false) {
      throw new BrokenStream("the stream closed before the reply was complete");
    }
    return { draft, finish };
  }

  return new Promise<Streamed>((resolve, reject) => {
    stop = (reason) => {
      reject(reason);
      connection.abort(signal.reason);
    };
    signal.addEventListener("abort", onAbort);
    read().then(resolve, stop);
  }).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  });
}

/** Packages make up a finish when a stream just closes. It then has no reason of the provider's. */
function endedProperly({ finishReason: { unified, raw } }: Finish): boolean {
  return (unified !== "other" && unified !== "error") || (raw !== undefined && raw !== "error");
}
