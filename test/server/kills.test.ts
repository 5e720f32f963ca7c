import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { noSandbox } from "../team.fixture.ts";
import { machine } from "./machine.fixture.ts";
import { clientOf, framesOf } from "./server.fixture.ts";
import type { Call, Play } from "./stand-in.fixture.ts";

const KILLS = Number(process.env.TEAMLOOM_KILLS ?? 4);
const TEAMS_PER_LIFE = 2;
const TASKS = ["T1", "T2", "T3"];
/** Each server is killed so many milliseconds after its clients have seen so many events. 0 is during the launches. */
const MOMENTS = fc.sample(fc.tuple(fc.nat(110), fc.nat(40)), { seed: 9, numRuns: KILLS, unbiased: true });

/** The last task waits for the first. A command leaves a line each time it runs. */
const play: Play = ({ task, step }) => {
  const post = (title: string): Call => [
    "create_task",
    { title, description: "Do it.", blocked_on: title === "T3" ? ["T1"] : [] },
  ];
  if (!task) return step ? "Done." : TASKS.map(post);
  if (step) return [["update_task", { status: "done", summary: "Written." }]];
  const command: Call[] = noSandbox ? [] : [["bash", { command: `echo ran >> ${task}.log` }]];
  return [["write", { file_path: `${task}.md`, content: task }], ...command];
};

test(
  `${KILLS} kills lose no accepted session, event or message, and nothing is done twice`,
  async () => {
    const { serve } = await machine(play);
    let server = await serve();
    const { key } = server;
    const request = await clientOf(server.url, key).request({ team: { mode: "on" } });
    const teams: { name: string; session?: string; seen: object[]; told?: boolean; ended?: boolean }[] = [];
    let [seenInLife, interrupted] = [0, 0];

    /** Goes on from where the last server left this client. */
    async function follow(team: (typeof teams)[number]) {
      const client = clientOf(server.url, key);
      const { status, body } = await client.send("POST", "/sessions", request, { "idempotency-key": team.name });
      expect([status, body.session_id]).toEqual([202, team.session ?? body.session_id]);
      team.session = body.session_id;
      const events = `/sessions/${team.session}/events`;
      const from = { "last-event-id": String(team.seen.length) };
      for await (const { id, data } of framesOf(
        await client.raw("GET", `${events}/stream?until=ended`, undefined, from),
      )) {
        if (!id) continue;
        team.seen.push(data);
        seenInLife++;
        if (data.type !== "task.posted" || team.told !== undefined) continue;
        team.told = false;
        await client.post(events, { message: "A word from the user." });
        team.told = true;
      }
      team.ended = (await client.get(`/sessions/${team.session}`)).status === "completed";
    }
    const unfinished = () => teams.filter(({ ended }) => !ended);
    // `fetch` reports a connection that broke as a TypeError.
    const followAll = () =>
      Promise.all(unfinished().map((team) => follow(team).catch((error) => expect(error).toBeInstanceOf(TypeError))));

    for (const [events, ms] of MOMENTS) {
      while (unfinished().length < TEAMS_PER_LIFE) teams.push({ name: `team-${teams.length}`, seen: [] });
      seenInLife = 0;
      const clients = followAll();
      // A life that has few events left to show gets another team.
      const more: Promise<unknown>[] = [];
      await vi.waitUntil(
        () => {
          if (!unfinished().length) {
            teams.push({ name: `team-${teams.length}`, seen: [] });
            more.push(followAll());
          }
          return seenInLife >= events;
        },
        { interval: 2, timeout: 50_000 },
      );
      await sleep(ms);
      await server.stop("SIGKILL");
      await Promise.all([clients, ...more]);
      interrupted += unfinished().length;
      server = await serve();
    }
    await vi.waitUntil(() => followAll().then(() => !unfinished().length), { timeout: 50_000 });

    const client = clientOf(server.url, key);
    expect((await client.get("/sessions?limit=1000")).data).toHaveLength(teams.length);
    for (const { session, seen, told } of teams) {
      const { data: events } = await client.get(`/sessions/${session}/events?limit=1000`);
      expect(events.slice(0, seen.length)).toEqual(seen);
      const { tasks } = await client.get(`/sessions/${session}/board`);
      const finished = events.filter(({ type }) => type === "task.finished").map(({ task }) => task);
      expect(tasks.map(({ status }) => status)).toEqual(TASKS.map(() => "done"));
      expect(finished.sort()).toEqual(tasks.map(({ id }) => id).sort());
      const words = events.filter(
        (event) => event.type === "mail.sent" && JSON.stringify(event).includes("A word from"),
      );
      expect(told ? [1] : [0, 1]).toContain(words.length);
      const { data: files } = await client.get(`/sessions/${session}/deliverables`);
      expect(files.filter(({ path, size }) => path.endsWith(".log") && size > "ran\n".length)).toEqual([]);
    }
    expect(interrupted).toBeGreaterThanOrEqual(KILLS / 2);
    console.info(`${KILLS} kills interrupted ${teams.length} teams ${interrupted} times.`);
  },
  60_000 + KILLS * 20_000,
);
