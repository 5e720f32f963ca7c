import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratch } from "../team.fixture.ts";
import { button, confirm, expectAccessible, link, newPage, region, serve, shows, test } from "./console.fixture.ts";

test("the link signs in once, a wrong key is refused, and signing out forgets the key", async () => {
  const server = await serve();
  const page = await newPage(server.url);
  await page.goto(String(server.signInLink));
  await page.waitForURL("/sessions");
  await button(page, "Theme: system").click();
  await page.reload();
  await button(page, "Theme: dark").click();
  await button(page, "Theme: light").click();
  await button(page, "Sign out").click();
  await page.getByLabel("API key").fill("tl_wrong");
  await button(page, "Sign in").click();
  await page.getByRole("alert").waitFor();
  await expectAccessible(page);

  await page.goto(String(server.signInLink));
  await page.getByRole("alert").waitFor();
  expect(page.url()).not.toContain("code");
  expect(await page.evaluate("localStorage.length")).toBe(0);
});

test("each role is offered only what it can do, and a revoked key is signed out", async () => {
  const { admin, signIn } = await serve();
  const hosted = await admin.post("/agents", { name: "Unbound", permissions: { mode: "bypassPermissions" } });

  const user = await signIn("user", "/sessions");
  expect(await user.getByRole("navigation", { name: "Main" }).innerText()).toBe("Sessions\nAgents\nEnvironments");
  expect(await link(user, "Launch session").count()).toBe(0);
  await link(user, "Agents").click();
  await link(user, "Default").click();
  expect(await user.getByLabel("Instructions").isDisabled()).toBe(true);
  expect(await user.getByRole("main").getByRole("button").count()).toBe(0);
  await user.goto("/keys");
  await user.getByText("Page not found").waitFor();

  const developer = await signIn("developer", `/agents/${hosted.id}`);
  await developer.getByText("Only an Admin can change").waitFor();
  expect(await button(developer, "Save changes").count()).toBe(0);
  expect(await developer.getByRole("navigation", { name: "Main" }).innerText()).toMatch(/Vaults$/);
  await developer.goto("/sessions/new");
  await shows(developer.getByLabel("Agent", { exact: true }), /^Default$/);

  const { data: keys } = await admin.get("/keys");
  await admin.send("DELETE", `/keys/${keys.find(({ role }) => role === "developer").id}`);
  await link(developer, "Agents").click();
  await developer.getByLabel("API key").waitFor();
});

test("an agent is made and edited, keeps what the form does not show, and is never saved over another change", async () => {
  const { admin, signIn } = await serve();
  const page = await signIn("admin", "/agents/new");
  await page.getByLabel("Name", { exact: true }).fill("Reviewer");
  await region(page, "Multiagent").getByLabel("Never").check();
  await page.getByLabel("Team size").fill("26");
  await button(page, "Create agent").click();
  await shows(page.getByRole("alert"), "25");
  await page.locator(":focus").fill("4");
  await expectAccessible(page);
  await button(page, "Create agent").click();
  await link(page, "Configuration").waitFor();
  const path = new URL(page.url()).pathname;
  const first = await admin.get(path);
  expect(first.multiagent).toMatchObject({ team: { mode: "off" }, max_concurrent_threads: 4 });

  const more = { tools: [], budget: { calls: 7 }, hooks: [{ event: "Stop", command: "true" }], system: "Be kind.\n" };
  const { updated_at: _, ...second } = (await admin.send("PUT", path, { ...first, ...more })).body;
  await button(page, "Save changes").click();
  await shows(page.getByRole("alert"), /version/i);
  await page.reload();
  await page.getByLabel("Description").fill("Checks work.");
  await button(page, "Save changes").click();
  await page.getByText("as version 3").waitFor();
  expect(await admin.get(path)).toMatchObject({ ...second, description: "Checks work.", version: 3 });

  await link(page, "Versions").click();
  await shows(page.getByRole("main"), /\+\s*"description": "Checks work\."/);
  await expectAccessible(page);
  await link(page.getByRole("main"), "Agents").click();
  await expectAccessible(page);
  await link(page, "Reviewer").click();
  await confirm(page, "Delete", "Delete agent");
  await expect.poll(() => page.getByRole("table").getByRole("link").allInnerTexts()).toEqual(["Default"]);
});

test("an Admin makes an environment, a key and a vault", async () => {
  const { admin, signIn } = await serve();
  const page = await signIn("admin", "/environments/new");
  await page.getByLabel("Name", { exact: true }).fill("Staging");
  await button(page, "Add variable").click();
  await page.getByLabel("Name of variable").fill("STAGE");
  await page.getByLabel("Value of variable").fill("one\ntwo");
  await expectAccessible(page);
  await button(page, "Create environment").click();
  await link(page, "Versions").waitFor();
  expect((await admin.get("/environments")).data[0]).toMatchObject({
    name: "Staging",
    variables: { STAGE: "one\ntwo" },
  });

  await link(page.getByRole("main"), "Environments").click();
  await expectAccessible(page);

  await link(page, "Keys").click();
  await button(page, "New key").click();
  await page.keyboard.type("Nightly");
  await page.keyboard.press("Enter");
  const secret = await page.getByLabel("Key for Nightly").inputValue();
  const key = (await admin.get("/keys")).data.find(({ name }) => name === "Nightly");
  expect([key.role, secret.slice(0, key.prefix.length)]).toEqual(["developer", key.prefix]);
  await expectAccessible(page);

  await link(page, "Vaults").click();
  await button(page, "New vault").click();
  await page.getByLabel("Name", { exact: true }).fill("Deploy");
  await page.getByLabel("Name of secret").fill("OLD");
  await page.getByLabel("Value of secret").fill("made-up-one");
  await page.getByLabel("Nightly").check();
  await expectAccessible(page);
  await button(page, "Create vault").click();
  await button(page, "Edit").click();
  await button(page, "Remove OLD").click();
  await button(page, "Add secret").click();
  await page.getByLabel("Name of secret").fill("NEW");
  await page.getByLabel("Value of secret").fill("made-up-two");
  await button(page, "Save changes").click();
  await shows(page.getByRole("table"), /Deploy\s+NEW/);
  expect((await admin.get("/vaults")).data).toMatchObject([{ secret_names: ["NEW"], key_ids: [key.id] }]);
  await expectAccessible(page);

  await link(page, "Keys").click();
  await button(page.getByRole("row", { name: "Nightly" }), "Revoke").click();
  await button(page, "Revoke key").click();
  await shows(page.getByRole("row", { name: "Nightly" }), "Revoked");
});

test("demo --web streams the team at work through its link, and leaves the user's store alone", {
  timeout: 120_000,
}, async () => {
  const { dir, home, env } = scratch();
  const demo = spawn(process.execPath, [resolve("dist/cli/main.js"), "demo", "--web"], {
    cwd: dir,
    env: { ...env, TMPDIR: home },
  });
  onTestFinished(() => void demo.kill());
  const url = new URL(String((await once(demo.stdout, "data"))[0]));
  const page = await newPage(url.origin);
  await page.goto(url.href);
  await shows(region(page, "Claimed"), "Try heap");
  await link(page, "Transcript").click();
  // The answer is seen before the last row of its table has come.
  await page.waitForFunction(
    (log) => /now uses(?!(.*passed){3})/s.test(log?.textContent ?? ""),
    await page.getByRole("log").elementHandle(),
    { timeout: 90_000 },
  );
  await page.getByText("Only the program that started this session").waitFor();
  demo.kill("SIGINT");
  expect(await once(demo, "exit")).toEqual([0, null]);
  expect(readdirSync(home)).toEqual([expect.stringMatching(/^teamloom-demo-/)]);
});
