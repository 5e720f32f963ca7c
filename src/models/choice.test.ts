import { expect, it } from "vitest";
import { chooseModel, resolveModel } from "./choice.ts";
import { resolveEndpoint } from "./endpoint.ts";
import { KEY, NO_SETTINGS as settings } from "./models.fixture.ts";

it("chooses the flag, else settings, else the default for the key that is set", () => {
  const env = { GEMINI_API_KEY: KEY };
  expect(chooseModel({ model: "a/b", settings: { ...settings, model: "c/d" }, env }).model).toBe("a/b");
  expect(chooseModel({ settings: { ...settings, model: "c/d" }, env }).model).toBe("c/d");
  expect(chooseModel({ settings, env }).model).toBe("google/gemini-3.8-flash");
  expect(() => chooseModel({ settings, env: {} })).toThrow(/ANTHROPIC_API_KEY.*ollama.*teamloom demo/s);
  expect(() => chooseModel({ model: "gpt", settings, env })).toThrow("provider/id");
});

it("pins the flag's address and remembers the environment's", () => {
  const wishes = { model: "ollama/a", teammateModel: "openai-compatible/b", baseUrl: "http://flag.test", settings };
  const { addresses } = chooseModel({ ...wishes, env: { OLLAMA_HOST: "box.test" } });
  const env = { OPENAI_COMPATIBLE_BASE_URL: "http://env.test", OLLAMA_HOST: "new.test:1" };
  const url = (provider: string, now = {}) =>
    resolveEndpoint(provider, { baseUrl: "http://settings.test" }, addresses[provider], now).url;
  expect([url("openai-compatible", env), url("ollama", env), url("ollama")]).toEqual([
    "http://flag.test",
    "http://new.test:1",
    "http://box.test:11434",
  ]);
});

it("keeps credentials out of addresses and errors", () => {
  const env = { OPENAI_BASE_URL: "http://me:secret@x.test" };
  expect(chooseModel({ model: "openai/a", settings, env }).addresses).toEqual({});
  expect(() => resolveEndpoint("openai", undefined, undefined, env)).toThrow(/^(?!.*secret).*password/);
  expect(() => chooseModel({ model: "a/b", baseUrl: "http://x.test?k=secret", settings, env })).toThrow(
    /^(?!.*secret).*query/,
  );
});

it("gives a named endpoint no key but its own", () => {
  const endpoint = { protocol: "anthropic" as const, baseUrl: "http://x.test", headers: { team: "${TEAM}" } };
  const found = resolveEndpoint("gateway", endpoint, undefined, { ANTHROPIC_API_KEY: KEY, TEAM: "red" });
  expect([found.key, found.headers]).toEqual([undefined, { team: "red" }]);
  expect(() => resolveEndpoint("anthropic", undefined, undefined, {})).toThrow("Set ANTHROPIC_API_KEY");
});

it.each([
  ["inherit", "ollama/a", "ollama/a", false],
  ["opus", "anthropic/a", "anthropic/claude-opus-5-5", false],
  ["claude-opus-4-8", "anthropic/a", "anthropic/claude-opus-4-8", false],
  ["Claude Sonnet 9 (preview)", "anthropic/a", "anthropic/claude-sonnet-5-5", false],
  ["opus", "ollama/a", "ollama/a", true],
  ["claude-haiku-4-5", "openai/a", "ollama/small", false],
  ["google/b", "openai/a", "google/b", false],
])("resolves %s under %s", (wanted, leader, name, noted) => {
  const resolved = resolveModel(wanted, leader, { aliases: { haiku: "ollama/small" } });
  expect([resolved.name, "note" in resolved]).toEqual([name, noted]);
});
