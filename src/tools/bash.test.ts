import { expect, test } from "vitest";
import { sandbox, skipSandbox } from "../workspace/workspace.fixture.ts";
import { bash } from "./bash.ts";
import { setUpTools } from "./workspace-tools.fixture.ts";

test("says how a command ended", async () => {
  const { call } = setUpTools();
  expect(await call(bash, { command: "true" })).toMatchObject({ text: "[No output]", isError: false });
  expect(await call(bash, { command: "echo a; exit 3" })).toMatchObject({ text: "a\n[Exit code 3]", isError: true });
  expect((await call(bash, { command: "sleep 99", timeout: 100 })).text).toContain("Killed after 100 ms");
  await expect(call(bash, { command: "true", timeout: 30 })).rejects.toThrow("in milliseconds");
});

test.skipIf(skipSandbox)("explains a write that the sandbox stopped, and leaves it only on request", async () => {
  const { call, confinement } = setUpTools(() => ({ sandbox }));
  confinement.readOnly = true;
  expect((await call(bash, { command: "touch x" })).text).toContain("read-only for you now");
  expect(await call(bash, { command: "touch x", unsandboxed: true })).toMatchObject({
    isError: false,
    access: [{ kind: "shell", command: "touch x", network: false, unsandboxed: true }],
  });
});
