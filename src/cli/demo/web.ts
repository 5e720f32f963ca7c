import { existsSync } from "node:fs";
import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../../core/usage-error.ts";
import type { LanguageModel } from "../../models/models.ts";
import { Agent } from "../../sdk/agent.ts";
import { homesOf } from "../../sdk/homes.ts";
import { createLog } from "../../server/log.ts";
import { type Server, startServer } from "../../server/server.ts";
import { statusOf } from "../format.ts";
import { watchForInterruption } from "../interruption.ts";
import type { RunFlags } from "../options.ts";
import { stderr, stdout, styled } from "../terminal.ts";
import { BRIEF } from "./project.ts";
import { demoModel } from "./script.ts";
import { demoTeam } from "./team.ts";
import { wordByWord } from "./word-by-word.ts";

/** Slower than in the terminal, since there is more to look at. */
const PACE_MS = 2000;
const POLL_MS = 200;

type Flags = Pick<RunFlags, "model" | "baseUrl">;

/** Serves the console with the demo team in it, until the user ends it. */
export async function showInConsole(dir: string, flags: Flags): Promise<void> {
  // In the user's own store, this server would take the first Admin key and start whatever is queued there.
  const home = await mkdtemp(join(tmpdir(), "teamloom-console-"));
  const { interrupted, dispose } = watchForInterruption(undefined);
  try {
    const settings = join(homesOf(process.env).stateHome, "settings.json");
    if (existsSync(settings)) await copyFile(settings, join(home, "settings.json"));
    const env = { ...process.env, TEAMLOOM_HOME: home };
    const server = await startServer({ env, port: 0, local: true, log: createLog("error") });
    await play(server, { dir, env, flags, interrupted }).finally(() => server.close());
  } finally {
    dispose();
    await rm(home, { recursive: true, force: true });
  }
}

interface Stage {
  dir: string;
  env: NodeJS.ProcessEnv;
  flags: Flags;
  interrupted: Promise<unknown>;
}

async function play(server: Server, { dir, env, flags, interrupted }: Stage): Promise<void> {
  if (!server.signInLink) throw new UsageError("The console is not built. Run `npm run build`.");
  const link = new URL(server.signInLink);
  const { agent, options } = demoTeam(flags.model);
  const model = flags.model ?? wordByWord(scriptThatWaits(server));
  let after = 0;
  const session = new Agent({ ...agent, model, baseUrl: flags.baseUrl }).session(dir, {
    ...options,
    env,
    confirm: "wait",
    onEvent(event) {
      if (event.type === "model.progress") server.publish(session.id, { ...event, after });
      else after = event.seq;
      if (event.type === "run.ended")
        stderr.line("The run is ", statusOf(event.status), `. The project's copy is in ${dir}`);
      if (event.type !== "run.started") return;
      link.pathname = `/sessions/${session.id}`;
      stderr.line("Open this link to watch the team. It works once. Ctrl-C closes the console.");
      stdout.line(styled("bold", link.href));
    },
  });
  const running = session.send(BRIEF);
  try {
    await Promise.race([running.then(() => interrupted), interrupted]);
    await session.pause("The demo was closed.");
  } finally {
    await session.close();
  }
}

/** The script would be over before a browser has opened, so it starts when the link has been used. */
function scriptThatWaits(server: Server): LanguageModel {
  let visited = false;
  return demoModel(PACE_MS, async (signal) => {
    while (!visited) {
      await sleep(POLL_MS, undefined, { signal });
      visited = await hasVisitor(server);
    }
  });
}

/** Using the link makes a second key. */
async function hasVisitor({ url, adminKey }: Server): Promise<boolean> {
  const response = await fetch(`${url}/managed-agents/v1/keys`, { headers: { authorization: `Bearer ${adminKey}` } });
  const { data } = (await response.json()) as { data: unknown[] };
  return data.length > 1;
}
