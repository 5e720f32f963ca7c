// A `teamloom serve` of the benchmark's own.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, environmentAt, MODEL } from "./processes.mjs";

const POLL_MS = 100;

export async function withApi({ home, baseUrl, store }, work) {
  const flags = ["--port", "0", "--log-level", "warn", "--model", MODEL, "--base-url", baseUrl];
  const server = spawn(process.execPath, [CLI, "serve", ...flags, ...(store ? ["--database-url", store] : [])], {
    env: environmentAt(home),
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  try {
    let printed = "";
    for await (const line of createInterface(server.stdout)) {
      printed += `${line}\n`;
      if (line.startsWith("Listening on")) break;
    }
    const [[key], [, url]] = [/tlk_\S+/.exec(printed), /Listening on (\S+)/.exec(printed)];
    const api = async (path, body) => {
      const sent = {
        method: body ? "POST" : "GET",
        headers: { authorization: `Bearer ${key}` },
        body: JSON.stringify(body),
      };
      const response = await fetch(`${url}/managed-agents/v1${path}`, sent);
      assert(response.ok, `${path}: ${response.status}`);
      return response.json();
    };
    const firstOf = async (path) => (await api(path)).data[0].id;
    const team = {
      agent_id: await firstOf("/agents"),
      environment_id: await firstOf("/environments"),
      team: { mode: "on" },
    };
    const runTeam = async (message) => {
      let { session_id, status = "queued" } = await api("/sessions", { ...team, message });
      while (status === "queued" || status === "running") {
        await sleep(POLL_MS);
        ({ status } = await api(`/sessions/${session_id}`));
      }
      assert.equal(status, "completed");
      return session_id;
    };
    const rssMb = () => Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]) / 1024;
    return await work({ api, runTeam, rssMb });
  } finally {
    server.kill();
    await exited;
  }
}
