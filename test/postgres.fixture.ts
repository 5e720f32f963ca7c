import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";

const DEBIAN = "/usr/lib/postgresql";
const bin = [
  ...(process.env.PATH ?? "").split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : []),
].find((folder) => existsSync(join(folder, "initdb")) && existsSync(join(folder, "postgres")));

export const skipPostgres = !bin && process.env.TEAMLOOM_TEST_ALL !== "1";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function query(url: string, text: string) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** A PostgreSQL server for the tests of the enclosing suite alone, in a temporary folder and on a free port. */
export function usePostgres() {
  let folder: string;
  let port: number;
  let server: ReturnType<typeof spawn> | undefined;
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  const options = () => ({ ...user, cwd: folder, env: { LC_ALL: "C" } });
  const urlOf = (database: string) => `postgres://teamloom:made-up-password@127.0.0.1:${port}/${database}`;

  async function start() {
    // Syncing matters only when the machine itself dies, and makes recovery slow.
    const args = ["-D", folder, "-p", String(port), "-h", "127.0.0.1", "-k", "", "-c", "fsync=off"];
    server = spawn(join(bin as string, "postgres"), args, { ...options(), stdio: "ignore" });
    await vi.waitFor(() => query(urlOf("postgres"), "select 1"), { timeout: 40_000 });
  }

  /** Stops it as a crash would: no checkpoint, and no goodbye to its clients. */
  async function stop() {
    if (server?.kill("SIGQUIT")) await once(server, "exit");
    server = undefined;
  }

  beforeAll(async () => {
    if (!bin) throw new Error("PostgreSQL is not installed.");
    folder = mkdtempSync(join(tmpdir(), "teamloom-postgres-"));
    if (user) chownSync(folder, user.uid, user.gid);
    execFileSync(join(bin, "initdb"), ["-D", folder, "-U", "teamloom", "-A", "trust", "-E", "UTF8", "-N"], options());
    port = await freePort();
    await start();
  });
  afterAll(async () => {
    await stop();
    if (folder) rmSync(folder, { recursive: true, force: true });
  });

  return {
    start,
    stop,
    /** Gives the URL of a new, empty database. */
    async database(settings = "") {
      const name = `test_${randomUUID().replaceAll("-", "")}`;
      await query(urlOf("postgres"), `create database ${name} template template0 ${settings}`);
      return urlOf(name);
    },
  };
}

/** A way to a database that a test can break. */
export async function linkTo(database: string) {
  const url = new URL(database);
  const [port, sockets] = [Number(url.port), new Set<Socket>()];
  const link = {
    url: "",
    /** While set, nothing gets through, and nothing is refused either. */
    silent: false,
    /** How many of the next commits reach the database while their answers do not come back. */
    answersToLose: 0,
    /** Breaks every connection, and lets new ones through. */
    reset() {
      link.silent = false;
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    let losing = false;
    for (const [socket, other] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(socket);
      socket.setNoDelay();
      socket.on("error", () => {}).on("close", () => other.destroy());
    }
    near.on("data", (data) => {
      losing ||= data.includes("commit\0") && link.answersToLose > 0 && link.answersToLose-- > 0;
      if (!link.silent) far.write(data);
    });
    far.on("data", (data) => (losing ? near.destroy() : link.silent || near.write(data)));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    link.reset();
    server.close();
  });
  url.port = String((server.address() as AddressInfo).port);
  link.url = url.href;
  return link;
}
