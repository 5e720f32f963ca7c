import { collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Launches } from "./launches.ts";

export interface Metrics {
  registry: Registry;
  requests: Histogram<"method" | "route" | "status">;
}

const ACTIVE = ["queued", "running", "awaiting_human", "paused"] as const;

export function createMetrics(launches: Launches, streams: Set<unknown>): Metrics {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: "teamloom_sessions",
    help: "Sessions that have not ended, across all machines.",
    labelNames: ["status"],
    registers,
    async collect() {
      const counts = await launches.count(...ACTIVE);
      for (const status of ACTIVE) this.set({ status }, counts.find((row) => row.status === status)?.count ?? 0);
    },
  });
  new Gauge({
    name: "teamloom_event_streams",
    help: "Event streams that are open.",
    registers,
    collect() {
      this.set(streams.size);
    },
  });
  const requests = new Histogram({
    name: "teamloom_http_request_duration_seconds",
    help: "Time until a response's headers.",
    labelNames: ["method", "route", "status"] as const,
    registers,
  });
  return { registry, requests };
}
