import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { webSearch } from "../web-search.ts";
import { serve } from "./loopback.fixture.ts";
import { searchService } from "./search-service.ts";

const hit = { title: "Looms", url: "https://looms.example/" };
const found = "Looms\nhttps://looms.example/\nAll about them.";

async function service(answer, status = 200) {
  const bodies = [];
  const server = await serve(async (request, response) => {
    bodies.push(await text(request));
    response.writeHead(status).end(typeof answer === "string" ? answer : JSON.stringify(answer));
  });
  return { ...server, bodies };
}

test.each(["", "/", "/search"])("the tool searches through SearXNG at <address>%s", async (path) => {
  const { url, requests } = await service({ results: [{ ...hit, content: "All about\nthem." }] });
  const search = searchService({ type: "searxng", url: url + path }, {});
  expect(await webSearch.run(await webSearch.parse({ query: "warp & weft" }), { search })).toEqual({ text: found });
  expect(requests[0].url).toBe("/search?q=warp+%26+weft&format=json");
});

test("Brave gets its token, and may leave out the web results", async () => {
  const full = await service({ web: { results: [{ ...hit, description: "All about them." }] } });
  const env = { BRAVE_API_KEY: "made-up" };
  expect(await searchService({ type: "brave", url: full.url }, env)("loom")).toBe(found);
  expect(full.requests[0].url).toMatch(/^\/res\/v1\/web\/search\?q=loom&/);
  expect(full.requests[0].headers["x-subscription-token"]).toBe("made-up");
  const empty = await service({ type: "search" });
  expect(await searchService({ type: "brave", url: empty.url }, env)("loom")).toBe("No results.");
});

test("Tavily gets a JSON body and a bearer key", async () => {
  const { url, requests, bodies } = await service({ results: [{ ...hit, content: "All about them." }] });
  expect(await searchService({ type: "tavily", url, apiKeyEnv: "MINE" }, { MINE: "made-up" })("loom")).toBe(found);
  expect(requests[0]).toMatchObject({ method: "POST", url: "/search", headers: { authorization: "Bearer made-up" } });
  expect(JSON.parse(bodies[0]).query).toBe("loom");
});

test("a failure names its cause and never the key", async () => {
  const badKey = await service("Bad key made-up", 401);
  await expect(searchService({ type: "tavily", url: badKey.url }, { TAVILY_API_KEY: "made-up" })("x")).rejects.toThrow(
    "(HTTP 401): Bad key [key]",
  );
  const noJson = await service("Forbidden", 403);
  await expect(searchService({ type: "searxng", url: noJson.url }, {})("x")).rejects.toThrow("search.formats");
  const login = await service("<html>Log in");
  await expect(searchService({ type: "searxng", url: login.url }, {})("x")).rejects.toThrow("Log in");
});

test("settings that cannot work are refused at once", () => {
  expect(searchService(undefined, {})).toBeUndefined();
  expect(() => searchService({ type: "searxng" }, {})).toThrow("webSearch.url");
  expect(() => searchService({ type: "brave" }, {})).toThrow("BRAVE_API_KEY");
});
