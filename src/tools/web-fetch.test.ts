import { connect } from "node:net";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { serve } from "./web/loopback.fixture.ts";
import { markdownOf } from "./web/markdown.ts";
import { webFetch } from "./web-fetch.ts";

const publicOnly = { allowsPrivate: () => false };

async function read(input, context = {}) {
  return webFetch.run(await webFetch.parse(input), {
    signal: new AbortController().signal,
    outputLimit: 10_000,
    takesImages: false,
    env: {},
    session: {},
    network: { allowsPrivate: () => true },
    ...context,
  });
}

const page = (type, body, headers = {}) =>
  serve((_, response) => response.writeHead(200, { "content-type": type, ...headers }).end(body));

test("HTML becomes Markdown with absolute links, code and tables, and without scripts", async () => {
  const { url } = await page(
    "text/html",
    `<html><head><title>Guide</title><style>p{}</style></head><body><nav>Menu</nav><script>x()</script>
    <h1>Start</h1><p>Set max_size, see <a href="../api">the API</a>.<img alt="" src="data:image/png;base64,AA"></p>
    <pre>a\n  b</pre><table><thead><tr><th>K</th><th>V</th></tr></thead><tr><td>1</td><td>2</td></tr></table>`,
  );
  expect((await read({ url: `${url}/docs/guide/` })).text).toBe(
    `Guide\n\n# Start\n\nSet max_size, see [the API](${url}/docs/api).\n\n\`\`\`\na\n  b\n\`\`\`\n\n| K | V |\n| 1 | 2 |`,
  );
});

test("the parts of a long page fit the limit and join up to the whole", async () => {
  const whole = "a😀".repeat(1000);
  const { url } = await page("text/plain", whole);
  let joined = "";
  for (let offset = 0; !Number.isNaN(offset); ) {
    const { text } = await read({ url, offset }, { outputLimit: 501 });
    expect(text.length).toBeLessThanOrEqual(501);
    expect(text.isWellFormed()).toBe(true);
    joined += text.split("\n")[0];
    offset = Number(/offset (\d+)/.exec(text)?.[1]);
  }
  expect(joined).toBe(whole);
  await expect(read({ url, offset: 3000 })).rejects.toThrow("only 3000 characters");
});

test("a page is downloaded once for all of its parts, and again for a new reading or another session", async () => {
  const { url, requests } = await page("text/plain", "a".repeat(30_000));
  const session = {};
  for (const offset of [0, 9900, 19_800]) await read({ url, offset }, { session });
  expect(requests).toHaveLength(1);
  await read({ url }, { session });
  await read({ url, offset: 9900 });
  expect(requests).toHaveLength(3);
});

test("converting a large page can be stopped", async () => {
  const stop = new AbortController();
  const converting = markdownOf("<p>word</p>".repeat(200_000), "http://page.test", stop.signal);
  setTimeout(() => stop.abort(new Error("stopped")), 50);
  await expect(converting).rejects.toThrow(/^stopped$/);
});

test("a download stops at its limit, counted after decompression", async () => {
  const { url } = await page("text/plain", gzipSync("a".repeat(8 * 2 ** 20)), { "content-encoding": "gzip" });
  expect((await read({ url, offset: 5 * 2 ** 20 - 1 })).text).toBe("a\n\n[Only the first 5 MB were read.]");
});

test("the declared character set is used", async () => {
  const { url } = await page("text/plain; charset=iso-8859-1", Buffer.from("café", "latin1"));
  expect((await read({ url })).text).toBe("café");
});

test("an image goes only to a model that takes images", async () => {
  const { url } = await page("image/gif", "GIF89a");
  expect((await read({ url }, { takesImages: true })).images).toEqual([{ mediaType: "image/gif", base64: "R0lGODlh" }]);
  await expect(read({ url })).rejects.toThrow("image/gif, not text");
});

test("an HTTP error and a dropped connection name their cause", async () => {
  const { url } = await serve((request, response) =>
    request.url === "/drop" ? request.socket.destroy() : response.writeHead(404).end("Gone fishing"),
  );
  expect(await read({ url })).toEqual({ text: "HTTP 404 Not Found\nGone fishing", isError: true });
  await expect(read({ url: `${url}/drop` })).rejects.toThrow("other side closed");
});

test("a redirect is followed within its host, told when it leaves, and ended when it loops", async () => {
  const other = await page("text/plain", "other");
  const targets = { "/old": "/new", "/away": `http://localhost:${other.port}/`, "/loop": "/loop" };
  const { url } = await serve(({ url: path }, response) =>
    targets[path] ? response.writeHead(302, { location: targets[path] }).end() : response.end("moved in"),
  );
  expect((await read({ url: `${url}/old` })).text).toBe("moved in");
  expect((await read({ url: `${url}/away` })).text).toContain(`redirects to ${targets["/away"]}`);
  expect(other.requests).toEqual([]);
  await expect(read({ url: `${url}/loop` })).rejects.toThrow("more than 10 times");
});

test.each(["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])(
  "%s is not reached unless it is allowed by name",
  async (host) => {
    const { port, requests } = await page("text/plain", "inside");
    await expect(read({ url: `http://${host}:${port}` }, { network: publicOnly })).rejects.toThrow("private address");
    expect(requests).toEqual([]);
  },
);

test("allowing one private host allows no other", async () => {
  const { url, port } = await page("text/plain", "inside");
  const network = { allowsPrivate: (host) => host === "localhost" };
  expect((await read({ url: `http://localhost:${port}` }, { network })).text).toBe("inside");
  await expect(read({ url }, { network })).rejects.toThrow("private address");
});

test("a proxy is used, and is no way to a private address", async () => {
  const site = await page("text/plain", "through");
  const proxy = await serve(() => {});
  const tunnels = [];
  proxy.server.on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(site.port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  const url = `http://localhost:${site.port}`;
  await expect(read({ url }, { env: { HTTP_PROXY: proxy.url }, network: publicOnly })).rejects.toThrow("private");
  await read({ url }, { env: { HTTP_PROXY: proxy.url, NO_PROXY: "localhost" } });
  expect(tunnels).toEqual([]);
  expect((await read({ url }, { env: { HTTP_PROXY: proxy.url } })).text).toBe("through");
  // The site speaks no TLS, so only the tunnel can be seen.
  await expect(read({ url: url.replace("http", "https") }, { env: { HTTPS_PROXY: proxy.url } })).rejects.toThrow();
  expect(tunnels).toEqual([`localhost:${site.port}`, `localhost:${site.port}`]);
});

test("a silent server is given up on a stop, or after the time limit", async () => {
  const stop = new AbortController();
  const stopped = await serve(() => stop.abort(new Error("stopped")));
  await expect(read({ url: stopped.url }, { signal: stop.signal })).rejects.toThrow(/^stopped$/);

  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const silent = await serve(() => vi.advanceTimersByTime(30_000));
  await expect(read({ url: silent.url })).rejects.toThrow("within 30 seconds");
});

test.each(["file:///notes.txt", "example.com", "https://docs.example@other.example/"])("%s is refused", (url) => {
  return expect(webFetch.parse({ url })).rejects.toThrow("full http or https URL");
});
