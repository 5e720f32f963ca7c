// Times the console in Chromium on a board of 200 tasks and a transcript of 10,000 events. Build first.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer } from "vite";

// The server's source and the tests' fixtures are TypeScript, which Node 20 cannot load by itself.
const loader = await createServer({
  server: { middlewareMode: true, ws: false, watch: null },
  optimizeDeps: { noDiscovery: true },
});
const { createLog } = await loader.ssrLoadModule("/src/server/log.ts");
const { startServer } = await loader.ssrLoadModule("/src/server/server.ts");
const { launchChromium } = await loader.ssrLoadModule("/test/console/browser.fixture.ts");
const { longSession, wideSession } = await loader.ssrLoadModule("/test/console/large.fixture.ts");

const home = mkdtempSync(join(tmpdir(), "teamloom-bench-"));
const dir = join(home, "project");
mkdirSync(dir);
const env = { PATH: process.env.PATH, HOME: home, TEAMLOOM_HOME: join(home, ".teamloom") };
const server = await startServer({ env, port: 0, local: true, log: createLog("error") });
const browser = await launchChromium();
const page = await browser.newPage({ baseURL: server.url, viewport: { width: 1440, height: 900 } });
await page.addInitScript(() => {
  globalThis.longTasks = [];
  new PerformanceObserver((list) => longTasks.push(...list.getEntries().map(({ duration }) => duration))).observe({
    type: "longtask",
  });
});

const rows = {};
/** The longest task is how long a key or a click could have had to wait. Browsers report only those over 50 ms. */
async function measure(name, act) {
  await page.evaluate(() => longTasks.splice(0));
  const start = performance.now();
  await act();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  const ms = Math.round(performance.now() - start);
  const [longest, elements] = await page.evaluate(() => [
    Math.max(0, ...longTasks),
    document.querySelectorAll("*").length,
  ]);
  rows[name] = { ms, "longest task, ms": longest || "<50", elements };
}
const seen = (selector, text = "") =>
  page.waitForFunction(
    ([selector, text]) => document.querySelector(selector)?.textContent.includes(text),
    [selector, text],
  );
const click = (selector) => page.$eval(selector, (element) => element.click());

try {
  await page.goto(server.signInLink);
  await seen("h1", "Sessions");

  let watched;
  const watching = new Promise((resolve) => {
    watched = resolve;
  });
  let id;
  const wide = wideSession(
    dir,
    env,
    () => watching.then(() => sleep(500 + Math.random() * 500)),
    (started) => {
      id = started;
    },
  );
  await seen("tbody", "Port it all.");
  await measure("Open a board of 200 tasks", () => page.goto(`/sessions/${id}`).then(() => seen(".toolbar", "of 200")));
  watched();
  await measure("Watch 25 teammates finish them", () => seen(".toolbar", "200 of 200"));
  await wide;
  await measure("Open a task", () => click(".task").then(() => seen("dialog")));
  await page.keyboard.press("Escape");
  await measure("Show the timeline", () => click("[href$=timeline]").then(() => seen(".lane")));
  await measure("Show the graph", () => click("[href$=graph]").then(() => seen(".edge")));

  const long = await longSession(dir, env, 10_000);
  await measure("Open a transcript of 10,000 events", () =>
    page.goto(`/sessions/${long}`).then(() => seen("[role=log]", "That was all.")),
  );
  await measure("Page back to its start", () =>
    page.waitForFunction(() => {
      const log = document.querySelector("[role=log]");
      log.scrollTo(0, 0);
      return log.textContent.includes("Count slowly.");
    }),
  );
  await measure("Scroll 300 frames of 100 px", () =>
    page.$eval("[role=log]", async (log) => {
      for (let frame = 0; frame < 300; frame++)
        await new Promise(requestAnimationFrame).then(() => log.scrollBy(0, 100));
    }),
  );
  console.table(rows);
} finally {
  await browser.close();
  await server.close();
  await loader.close();
  rmSync(home, { recursive: true });
}
