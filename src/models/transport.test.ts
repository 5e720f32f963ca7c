import { expect, it } from "vitest";
import { refuses, serve } from "./models.fixture.ts";
import { fetchFor } from "./transport.ts";

it("uses the proxy, except for loopback and NO_PROXY", async () => {
  const direct = await serve(refuses(200, "direct"));
  const proxy = await serve(refuses(200, "proxied"));
  proxy.server.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    proxy.server.emit("connection", socket);
  });
  const via = async (baseUrl: string, env = {}) =>
    (await fetchFor(baseUrl, { HTTP_PROXY: proxy.url, ...env })(direct.url, { body: "{}" })).json();
  expect(await via("http://hosted.test")).toBe("proxied");
  expect(await via("http://hosted.test", { NO_PROXY: "127.0.0.1" })).toBe("direct");
  expect(await via(direct.url)).toBe("direct");
});

it("refuses a malformed proxy without quoting it", () => {
  expect(() => fetchFor("http://hosted.test", { HTTPS_PROXY: "me:secret@" })).toThrow(/^(?!.*secret)HTTPS_PROXY/);
});
