import { expect } from "vitest";
import { button, gate, link, region, serve, shows, test } from "./console.fixture.ts";
import { longSession, wideSession } from "./large.fixture.ts";

test("a reply streams in, and what happens while the line is cut or the tab hidden appears once", async () => {
  const watching = gate();
  const { signIn, admin, line } = await serve(async ({ step }) => {
    await watching.opened;
    return step ? `Reply ${step}.` : { pieces: ["First", ...Array(20).fill(" word"), " last."] };
  });
  const path = await admin.launch({ message: "Talk.", team: { mode: "off" } });
  const page = await signIn("developer", path);
  const log = page.getByRole("log");
  await shows(log, "Working");
  expect(await link(page, "Work").count()).toBe(0);
  watching.open();
  await shows(log, /First word(?!.*last)/s);
  await shows(page.getByRole("main"), "Completed");

  line.cut();
  await page.getByText("Reconnecting.").waitFor();
  await page.getByLabel("Message leader").fill("Keep this");
  await button(page, "Send").click();
  await shows(page.getByRole("alert"), "cannot be reached");
  await admin.post(`${path}/events`, { message: "Meanwhile" });
  await expect.poll(async () => (await admin.get(path)).output, { timeout: 15_000 }).toBe("Reply 1.");
  line.mend();
  await shows(log, "Reply 1.");
  await page.getByText("Reconnecting.").waitFor({ state: "detached" });

  const hide = (hidden: boolean) =>
    page.evaluate(
      `Object.defineProperty(document, "hidden", { value: ${hidden}, configurable: true }); document.dispatchEvent(new Event("visibilitychange"))`,
    );
  await hide(true);
  await admin.post(`${path}/events`, { message: "Unseen" });
  await expect.poll(async () => (await admin.get(path)).output, { timeout: 15_000 }).toBe("Reply 2.");
  expect(await log.innerText()).not.toContain("Unseen");
  await hide(false);
  await shows(log, "Reply 2.");
  expect((await log.innerText()).match(/Talk|First|Meanwhile|Unseen|Reply/g)?.join(" ")).toBe(
    "Talk First Meanwhile Reply Unseen Reply",
  );
  expect(await page.getByLabel("Message leader").inputValue()).toBe("Keep this");
});

test("a model's Markdown runs nothing and fetches nothing", async () => {
  const { signIn, admin, url } = await serve(
    () =>
      `**Bold** \u202e <script>document.title = "ran"</script> <img src="${url}/a">\n\n![chart](${url}/b) [go](javascript:alert(1))\n\n|A|B|\n|-|-:|\n|1|2|`,
  );
  const answer = region(await signIn("user", await admin.launch()), "Answer");
  await shows(answer, /Bold \\u\{202e\} <script>.*Image: chart go/s);
  expect(await answer.locator("img, script").count()).toBe(0);
  expect(await answer.locator("strong, table").count()).toBe(2);
  expect(await answer.locator("a").allInnerTexts()).toEqual(["Image: chart"]);
});

test("a stopped session that needs its program says so in place of the message box", async () => {
  const { signIn, dir, env } = await serve();
  const page = await signIn("admin", `/sessions/${await longSession(dir, env, 1)}`);
  await shows(region(page, "Transcript"), "Only the program that started this session");
  expect(await page.getByLabel("Message leader").count()).toBe(0);
});

test("200 tasks and 10,000 events keep the page small, and all of them can be reached", async () => {
  const { signIn, dir, env } = await serve();
  const page = await signIn("user", `/sessions/${await wideSession(dir, env)}`);
  await shows(page.getByRole("main"), "200 of 200 done");
  expect(await page.locator("*").count()).toBeLessThan(1000);
  for (const left of [175, 100]) await button(page, `Show more (${left})`).click();
  expect(await region(page, "Done").getByRole("link").count()).toBe(200);

  await page.goto(`/sessions/${await longSession(dir, env, 10_000)}`);
  const log = page.getByRole("log");
  await shows(log, "That was all.");
  const first = await log.evaluate(async (element) => {
    element.scrollTo(0, 0);
    await new Promise((resolve) => element.addEventListener("scroll", resolve));
    return element.querySelector(".fold")?.textContent;
  });
  await expect.poll(() => log.evaluate((element) => element.scrollTop), { timeout: 15_000 }).toBeGreaterThan(1000);
  await expect
    .poll(() => log.locator(".fold").allTextContents(), { message: "the reader keeps their place" })
    .toContain(first);
  await page.waitForFunction(
    (element) => (element?.scrollTo(0, 0), element?.textContent?.includes("Count slowly.")),
    await log.elementHandle(),
  );
  expect(await page.locator("*").count()).toBeLessThan(1000);
  await button(page, "Latest").click();
  await shows(log, "That was all.");
});
