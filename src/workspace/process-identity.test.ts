import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { currentProcess, identify, isAlive, killGroup } from "./process-identity.ts";

test("tells a live process from a dead one, and from one that cannot be seen from here", () => {
  const self = JSON.parse(JSON.stringify(currentProcess()));
  expect(isAlive(self)).toBe("alive");
  expect(isAlive({ ...self, started: "1" })).toBe("dead");
  expect(isAlive({ ...self, boot: "earlier" })).toBe("dead");
  expect(isAlive({ ...self, boot: "other", machine: "other" })).toBe("elsewhere");
  expect(isAlive({ ...self, namespace: "other" })).toBe("elsewhere");
});

test("kills a recorded group, and spares a later holder of its pid", async () => {
  const child = spawn("sh", ["-c", "sleep 99 & echo $!; wait"], { detached: true });
  const leader = identify(Number(child.pid));
  onTestFinished(() => killGroup(leader));
  const grandchild = identify(Number(await once(child.stdout, "data")));
  await killGroup({ ...leader, started: "1" });
  expect([leader, grandchild].map(isAlive)).toEqual(["alive", "alive"]);
  await killGroup(leader);
  await expect.poll(() => [leader, grandchild].map(isAlive)).toEqual(["dead", "dead"]);
});
