// A PostgreSQL server at its default settings, in a temporary folder.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { withHome } from "./processes.mjs";

const DEBIAN = "/usr/lib/postgresql";
const NOBODY = { uid: 65534, gid: 65534 };

const bin = [
  ...process.env.PATH.split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : []),
].find((folder) => existsSync(join(folder, "createdb")) && existsSync(join(folder, "postgres")));

async function unusedPort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  probe.close();
  return String(port);
}

/** `work` gets, by the name of each database, a function that gives the `store` option of an empty one. */
export function withStores(work) {
  const stores = { SQLite: () => "" };
  if (!bin) {
    console.error("PostgreSQL is not installed, so it is left out.\n");
    return work(stores);
  }
  return withHome(async (folder) => {
    // PostgreSQL refuses to run as root.
    const options = { ...(process.getuid() === 0 && NOBODY), cwd: folder, env: { LC_ALL: "C" } };
    if (options.uid) chownSync(folder, options.uid, options.gid);
    execFileSync(join(bin, "initdb"), ["-D", folder, "-U", "bench", "-A", "trust", "-E", "UTF8", "-N"], options);
    const port = await unusedPort();
    const address = ["-h", "127.0.0.1", "-p", port];
    const server = spawn(join(bin, "postgres"), ["-D", folder, ...address, "-k", ""], options);
    const exited = once(server, "exit");
    try {
      for await (const line of createInterface(server.stderr)) if (line.includes("ready to accept")) break;
      server.stderr.resume();
      let databases = 0;
      const PostgreSQL = () => {
        const name = `bench_${++databases}`;
        execFileSync(join(bin, "createdb"), [...address, "-U", "bench", name], options);
        return `postgres://bench@127.0.0.1:${port}/${name}`;
      };
      return await work({ ...stores, PostgreSQL });
    } finally {
      server.kill("SIGQUIT");
      await exited;
    }
  });
}
