import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import axe from "axe-core";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, expect, onTestFinished, test as vitestTest } from "vitest";
import { serve as serveApi } from "../server/server.fixture.ts";
import { MODEL, type Play } from "../server/stand-in.fixture.ts";
import { scratch } from "../team.fixture.ts";
import { chromiumPath, launchChromium } from "./browser.fixture.ts";

export const test = vitestTest.skipIf(!chromiumPath && process.env.TEAMLOOM_TEST_ALL !== "1");

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** A browser with nothing stored. An uncaught error, a breach of the policy or a request elsewhere fails the test. */
export async function newPage(url: string) {
  browser ??= launchChromium();
  const context = await (await browser).newContext({
    baseURL: url,
    viewport: { width: 1360, height: 860 },
    reducedMotion: "reduce",
  });
  context.setDefaultTimeout(15_000);
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  page.on("request", (request) => new URL(request.url()).origin === url || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

/** The real server, reached through a line that a test can cut. Each model call costs two cents. */
export async function serve(play?: Play) {
  const place = scratch();
  place.settings({ models: { [MODEL]: { price: { input: 1000, output: 2000 } } } });
  const server = await serveApi(play, { local: true }, place);
  const line = await lineTo(Number(new URL(server.url).port));
  onTestFinished(line.close);

  async function signIn(role: "user" | "developer" | "admin", path: string) {
    const page = await newPage(line.url);
    await page.goto(path);
    await page.getByLabel("API key").fill(String(server[role].key));
    await page.keyboard.press("Enter");
    await page.getByRole("navigation", { name: "Main" }).waitFor();
    return page;
  }
  return { ...server, line, signIn };
}

async function lineTo(port: number) {
  const sockets = new Set<Socket>();
  let isCut = false;
  const relay = createServer((near) => {
    if (isCut) return void near.destroy();
    const far = connect(port, "127.0.0.1");
    near.pipe(far).pipe(near);
    for (const socket of [near, far])
      sockets.add(socket.on("error", () => {}).on("close", () => (near.destroy(), far.destroy())));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  return {
    url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}`,
    cut,
    mend: () => (isCut = false),
    close: () => void (cut(), relay.close()),
  };
}

/** Holds a model's reply back until the test has seen what it wants. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  onTestFinished(() => open());
  return { opened, open };
}

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });
export const region = (within: Page, name: string) => within.getByRole("region", { name, exact: true });

export const shows = (locator: Locator, text: string | RegExp) =>
  expect.poll(() => locator.innerText(), { timeout: 15_000 }).toMatch(text);

/** Presses a button that asks first, and then the one that confirms. */
export async function confirm(page: Page, opener: string, action: string) {
  await button(page, opener).click();
  await button(page.getByRole("dialog"), action).click();
  await expect.poll(() => page.getByRole("dialog").allInnerTexts(), { timeout: 15_000 }).toEqual([]);
}

/** axe finds nothing serious on the screen as it stands, in either theme. */
export async function expectAccessible(page: Page) {
  await page.getByRole("status", { name: "Loading" }).first().waitFor({ state: "detached" });
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    // Only colours differ between the themes.
    const options = {
      resultTypes: ["violations"],
      preload: false,
      ...(colorScheme === "dark" && { runOnly: ["color-contrast", "link-in-text-block"] }),
    };
    const { violations } = await page.evaluate<axe.AxeResults>(`axe.run(${JSON.stringify(options)})`);
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(
      serious.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${colorScheme} ${id}: ${node.html} ${node.failureSummary}`),
      ),
    ).toEqual([]);
  }
}
