import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { fails, says, scripted } from "../testing.ts";
import { adopt, ask } from "./models.fixture.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

it("parks eight trees through 15 minutes of overload, obeying the server's delay", async () => {
  const start = Date.now();
  const times: number[] = [];
  const script = scripted(() => {
    times.push(Date.now() - start);
    return Date.now() - start < 900_000 ? fails({ status: 529, retryAfterSeconds: 60 }) : says("back");
  });
  const replies = Promise.all(Array.from({ length: 8 }, async () => ask(await adopt(script))));
  await vi.advanceTimersByTimeAsync(1_100_000);
  expect((await replies).map((reply) => reply.usage.calls)).toEqual(Array(8).fill(1));
  const probes = times.filter((time) => time > 0 && time < 900_000);
  expect(probes.length).toBeLessThan(20);
  expect(probes[0]).toBeGreaterThanOrEqual(60_000);
  expect(vi.getTimerCount()).toBe(0);
});

it.each([500, 503])("reports an outage when %i goes on for too long", async (status) => {
  const outcome = ask(await adopt(scripted(() => fails({ status })))).catch((error) => error.fault);
  await vi.advanceTimersByTimeAsync(1_900_000);
  expect(await outcome).toBe("outage");
});

it("can be cancelled while it waits, and leaves no timer", async () => {
  const stop = new AbortController();
  const model = await adopt(scripted([fails({ status: 429 })]));
  const reply = ask(model, {}, { signal: stop.signal, onProgress: () => stop.abort(new Error("stop")) });
  await expect(reply).rejects.toThrow("stop");
  expect(vi.getTimerCount()).toBe(0);
});

it("gives up on a model that stays silent", async () => {
  const script = scripted(() => new Promise(() => {}));
  const outcome = ask(await adopt(script, { idleTimeoutSeconds: 10 })).catch((error) => error.fault);
  await vi.advanceTimersByTimeAsync(120_000);
  expect([await outcome, script.requests.length]).toEqual(["outage", 5]);
});
