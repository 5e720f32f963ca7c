// One driver on one workload, checked.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { sum } from "./figures.mjs";
import { withModel } from "./model-server.mjs";
import { benchFile, lastJsonLine, runNode, withHome } from "./processes.mjs";
import { lowerBoundMs, now, textChunks, WARM_UP, WORKLOADS } from "./workloads.mjs";

/** Throws unless the server and the harness both saw exactly the work that was asked for. */
function verify({ tasks, concurrency, cold }, { toolCalls, textChars, steps }, { requests, spans }) {
  assert.equal(requests, steps + (cold ? 0 : WARM_UP.steps + 1), "wrong number of requests");
  assert.equal(toolCalls, steps - tasks.length, "wrong number of tool calls");
  assert.equal(textChars, steps * textChunks(0).join("").length, "text was not streamed whole");
  if (!concurrency) return;
  for (const { id, deps } of tasks) {
    const { start } = spans[id];
    assert(
      deps.every((dep) => spans[dep].end <= start),
      `${id} started too early`,
    );
    const running = Object.values(spans).filter((span) => span.start <= start && start < span.end);
    assert(running.length <= concurrency, `${running.length} tasks ran at once`);
  }
}

export function trial(driver, name, nodeFlags = []) {
  const workload = WORKLOADS[name];
  return withHome((home) =>
    withModel(async (url, served) => {
      const spawnedAt = now();
      const args = [...nodeFlags, benchFile("harness.mjs"), benchFile(`drivers/${driver}.mjs`), name, url, home];
      const result = lastJsonLine(await runNode(args, home));
      result.steps = sum(workload.tasks.map(({ steps }) => steps + 1));
      verify(workload, result, served);
      return {
        ...result,
        overBound: result.wallMs / lowerBoundMs(workload),
        firstRequestMs: Object.values(served.spans)[0].start - spawnedAt,
        sentMb: served.bytes / 2 ** 20,
        diskMb: sum(readdirSync(home, { recursive: true }).map((file) => statSync(join(home, file)).size)) / 2 ** 20,
      };
    }),
  );
}
