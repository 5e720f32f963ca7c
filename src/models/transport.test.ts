import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { judge } from "./failure.ts";
import { refuses, serve } from "./models.fixture.ts";
import { fetchFor } from "./transport.ts";

const noOpenssl = !process.env.TEAMLOOM_TEST_ALL && spawnSync("openssl", ["version"]).status !== 0;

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

it.skipIf(noOpenssl)(
  "tunnels HTTPS through the proxy with its password, and checks the far end's certificate with or without it",
  async () => {
    const making = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout -";
    const pem = execFileSync("openssl", making.split(" "), { stdio: "pipe" });
    const provider = createServer({ key: pem, cert: pem }).listen(0, "127.0.0.1");
    onTestFinished(() => void provider.close());
    await once(provider, "listening");
    const { port } = provider.address() as AddressInfo;
    const proxy = await serve();
    const tunnels: unknown[] = [];
    proxy.server.on("connect", ({ url, headers }, socket) => {
      tunnels.push([url, headers["proxy-authorization"], headers.authorization]);
      socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
    });
    const fetch = fetchFor("https://hosted.test", { HTTPS_PROXY: proxy.url.replace("//", "//me:pw@") });
    const sending = fetch(`https://localhost:${port}/v1`, { headers: { authorization: "Bearer key" }, body: "{}" });
    await expect(sending).rejects.toMatchObject({ code: "DEPTH_ZERO_SELF_SIGNED_CERT" });
    const direct = fetchFor("https://localhost", {})(`https://127.0.0.1:${port}/v1`, { body: "{}" });
    await expect(direct).rejects.toMatchObject({ code: "DEPTH_ZERO_SELF_SIGNED_CERT" });
    expect(tunnels).toEqual([[`localhost:${port}`, `Basic ${btoa("me:pw")}`, undefined]]);
  },
);

it("names the scheme when HTTPS is spoken to a plain server", async () => {
  const url = (await serve()).url.replace("http:", "https:");
  const error = await fetchFor(url, {})(url, { body: "{}" }).catch((error) => error);
  expect(judge(error, { name: "m", reached: false })).toMatchObject({
    fault: "setup",
    message: expect.stringContaining("Check the URL's scheme"),
  });
});

it("refuses a malformed proxy without quoting it", () => {
  expect(() => fetchFor("http://hosted.test", { HTTPS_PROXY: "me:secret@" })).toThrow(/^(?!.*secret)HTTPS_PROXY/);
});
