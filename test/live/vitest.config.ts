import { defineConfig } from "vitest/config";

// These tests spend money, so their names keep them out of `npm test`.
export default defineConfig({
  test: { include: ["test/live/*.live.ts"], testTimeout: 360_000, reporters: "verbose" },
});
