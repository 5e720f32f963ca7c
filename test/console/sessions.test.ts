import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { button, confirm, expectAccessible, gate, link, region, serve, shows, test } from "./console.fixture.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("a team is launched, watched on its live board, and its deliverable downloaded", async () => {
  const working = gate();
  const { admin, signIn } = await serve(async ({ task, raw, step }) => {
    if (!task && step === 0)
      return [
        [
          "create_task",
          { kind: "explore", title: "Try an LRU", description: "Measure **p95**.", artifacts: ["lru.md"] },
        ],
        ["create_task", { kind: "review", title: "Check the LRU", description: "Rerun it.", blocked_on: ["T1"] }],
        ["post", { kind: "notice", text: "Leave the sample alone." }],
      ];
    if (!task && raw.includes("Confirmed.") && !raw.includes("The LRU wins"))
      return [["post", { kind: "decision", text: "The LRU wins.", task_ids: ["T1"] }]];
    if (!task) return "Use an LRU.";
    if (task === "T2")
      return step
        ? [["update_task", { status: "done", summary: "Confirmed." }]]
        : [
            ["update_task", { task_id: "T1", note: "The numbers hold." }],
            ["post", { kind: "recommendation", text: "Take it." }],
          ];
    await working.opened;
    if (step === 0) return [["write", { file_path: "lru.md", content: "# LRU\n\np95: 182 ms\n" }]];
    if (step === 1) return [["edit", { file_path: "lru.md", old_string: "182 ms", new_string: "41 ms" }]];
    return [["update_task", { status: "done", summary: "p95 fell to 41 ms.", confidence: "high" }]];
  });

  const page = await signIn("developer", "/");
  await page.getByText("No sessions yet").waitFor();
  await link(page, "Launch session").click();
  await page.getByLabel("Opening message").fill("Compare caches.");
  await page
    .getByLabel("Files")
    .setInputFiles({ name: "sample.txt", mimeType: "text/plain", buffer: Buffer.from("é") });
  await page.getByRole("group", { name: "Work as a team" }).getByLabel("Always").check();
  await page.getByLabel("Budget in US dollars").fill("5");
  await expectAccessible(page);
  await button(page, "Launch session").click();

  await shows(region(page, "Claimed"), /Try an LRU.*self-1/s);
  await shows(region(page, "Open"), "Waits for T1");
  await shows(page.getByRole("navigation", { name: "Members" }), "Working on T1");
  await expectAccessible(page);
  working.open();
  await shows(region(page, "Done"), /Try an LRU.*Check the LRU.*self-2/s);
  await shows(region(page, "Decision"), /T1.*The LRU wins/s);
  await shows(region(page, "Answer"), "Use an LRU.");
  await shows(region(page, "Notices"), "Leave the sample alone.");
  await shows(region(page, "Recommendations"), /self-2.*Take it/s);

  await link(page, "Timeline").click();
  await shows(region(page, "Timeline"), /self-1.*Try an LRU.*self-2/s);
  await expectAccessible(page);
  await link(page, "Graph").click();
  await region(page, "Graph").waitFor();
  expect(await page.locator(".edge").count()).toBe(1);
  await expectAccessible(page);

  await region(page, "Graph").getByRole("link").first().press("Enter");
  await page.reload();
  await shows(page.getByRole("dialog"), /High confidence.*p95 fell to 41 ms.*Measure p95.*lru\.md.*The numbers hold/s);
  await expectAccessible(page);
  await page.keyboard.press("Escape");
  await page.waitForURL(/view=graph$/);

  await page.getByRole("navigation", { name: "Members" }).getByText("self-1").click();
  const log = page.getByRole("log");
  await shows(log, /Task T1.*Write.*Edit.*-182 ms.*\+41 ms/s);
  expect(await log.innerText()).not.toMatch(/tl:|file_path/);
  await expectAccessible(page);
  await link(page, "Team").click();
  await shows(log, /leader posted T1.*self-1 claimed T1.*Note on T1.*Decision/s);
  await expectAccessible(page);

  await link(page, "Usage and cost").click();
  const { total } = await admin.get(new URL(page.url()).pathname);
  await shows(page.getByRole("main"), `$${(total.calls * 0.02).toFixed(2)}\nBudget: $5.00`);
  await shows(page.getByRole("table", { name: "By task" }), /Try an LRU.*\$0\.06/s);
  await expectAccessible(page);

  await link(page, "Deliverables").click();
  await region(page, "Preview").getByRole("heading", { name: "LRU", exact: true }).waitFor();
  await expectAccessible(page);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual([
    "lru.md",
    "# LRU\n\np95: 41 ms\n",
  ]);
});

test("a Developer answers approvals and a User only sees them", async () => {
  const { signIn, admin } = await serve(({ step, raw }) =>
    step < 2
      ? [["write", { file_path: `note-${step}.txt`, content: "Hi" }]]
      : `Heard: ${JSON.parse(raw).messages.at(-1).content}`,
  );
  const path = await admin.launch({
    message: "Write notes.",
    agent_id: await admin.agent({ permissions: { mode: "ask" } }),
  });
  const reader = await signIn("user", `${path}/transcript`);
  await shows(region(reader, "Approval"), /note-0\.txt.*cannot answer/s);
  for (const name of ["Allow once", "Deny", "Cancel", "Send"]) expect(await button(reader, name).count()).toBe(0);

  const page = await signIn("developer", "/sessions");
  await shows(page.getByRole("table"), "Needs approval");
  await expectAccessible(page);
  await link(page, "Write notes.").click();
  await button(page, "Allow once").click({ trial: true });
  await expectAccessible(page);
  await button(page, "Allow once").click();
  await shows(region(page, "Approval"), "note-1.txt");
  await button(page, "Deny").click();
  await page.getByLabel("Reason").fill("One is enough");
  await button(page.getByRole("dialog"), "Deny").click();
  await shows(reader.getByRole("log"), /Allowed.*Heard: The user said no: One is enough/s);
  await link(page, "Deliverables").click();
  await shows(page.getByRole("navigation", { name: "Deliverables" }), /^note-0\.txt\s+2 B$/);
});

test("on a phone, a request shows its diff, Allow for this session lasts, and an image is previewed", async () => {
  const { signIn, admin } = await serve(({ step }) => {
    if (step === 0) return [["write", { file_path: "note.txt", content: "one\u200b\ntwo\n" }]];
    if (step === 1) return [["edit", { file_path: "note.txt", old_string: "two", new_string: "2" }]];
    return step === 2 ? [["bash", { command: `echo ${PIXEL} | base64 -d > pixel.png` }]] : "Drawn.";
  });
  const path = await admin.launch({ agent_id: await admin.agent({ permissions: { mode: "ask" } }) });
  const page = await signIn("admin", path);
  await page.setViewportSize({ width: 375, height: 740 });
  await shows(region(page, "Approval"), /\+one\\u\{200b\}\s+\+two/);
  await button(page, "Allow for this session").click({ trial: true });
  await expectAccessible(page);
  await button(page, "Allow for this session").click();
  await shows(region(page, "Approval"), "base64");
  await button(page, "Allow once").click();
  await shows(region(page, "Answer"), "Drawn.");
  await page.goto(`${path}/deliverables?file=pixel.png`);
  const image = region(page, "Preview").getByRole("img", { name: "pixel.png" });
  await expect.poll(() => image.evaluate((element) => element.naturalWidth), { timeout: 15_000 }).toBe(1);
  await expectAccessible(page);
});

test("a member is interrupted, messaged and stopped, and the session cancelled, resumed and deleted", async () => {
  const never = gate();
  const { signIn, admin } = await serve(async ({ raw }) => {
    const last = JSON.parse(raw).messages.at(-1).content;
    if (last === "Explore.") return [["spawn_teammate", { name: "scout", prompt: "Look around." }]];
    if (last.includes("Look north")) return [["list_tasks", {}]];
    if (!last.includes("resumed")) await never.opened;
    return "All over.";
  });
  const page = await signIn("developer", await admin.launch({ message: "Explore." }));
  await page.getByRole("link", { name: /scout.*Working/ }).click();
  await button(page, "Interrupt").click();
  await shows(page.getByRole("log"), "interrupted");
  await page.getByLabel("Message scout").fill("Look north");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("log"), /User.*Look north.*List tasks/s);
  expect(await page.getByLabel("Message scout").inputValue()).toBe("");
  await confirm(page, "Stop", "Stop member");
  await page.getByText("takes no more messages").waitFor();

  await confirm(page, "Cancel", "Cancel session");
  await shows(page.getByRole("main"), "Cancelled");
  await confirm(page, "Resume", "Resume session");
  await shows(page.getByRole("main"), "Completed");
  await confirm(page, "Delete", "Delete session");
  await page.getByText("No sessions yet").waitFor();
});

test("a Developer can approve a plan, but only deny what reaches outside the workspace", async () => {
  const { signIn, admin, dir } = await serve(({ task, step }) => {
    if (!task)
      return step
        ? "Waiting."
        : [["create_task", { title: "Tidy", description: "Tidy.", require_plan_approval: true }]];
    return [
      step
        ? ["write", { file_path: `${dir}/out.txt`, content: "" }]
        : ["submit_plan", { plan: "## Sweep\n\nThen mop." }],
    ];
  });
  const agent_id = await admin.agent({ multiagent: { plan_approval: "user" } });
  const page = await signIn("developer", await admin.launch({ agent_id }));
  await region(page, "Approval").getByRole("heading", { name: "Sweep" }).waitFor();
  await button(page, "Approve plan").click();
  await shows(region(page, "Approval"), /out\.txt.*Only an Admin/s);
  expect(await region(page, "Approval").getByRole("button").allInnerTexts()).toEqual(["Deny"]);
});
