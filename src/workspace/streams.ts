import { execFile } from "node:child_process";
import { constants, openSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

interface Pipe {
  readEnd: number;
  writeEnd: number;
}

/** Making pipes takes a process, which costs as much as starting the command itself. */
const PIPES_AT_ONCE = 16;

const spare: Pipe[] = [];
let making: Promise<void> | undefined;

/** A command's input, output and errors as descriptors, for the caller to close, and the readers of its pipes. */
export async function openStreams(
  input: string,
  separateStderr = false,
): Promise<{ stdio: number[]; readers: Socket[] }> {
  const stdin = await inScratchFolder(async (folder) => {
    await writeFile(join(folder, "in"), input);
    return openSync(join(folder, "in"), "r");
  });
  const out = await takePipe();
  const err = separateStderr ? await takePipe() : out;
  return {
    stdio: [stdin, out.writeEnd, err.writeEnd],
    readers: [...new Set([out, err])].map(({ readEnd }) => new Socket({ fd: readEnd, writable: false })),
  };
}

async function takePipe(): Promise<Pipe> {
  for (;;) {
    const pipe = spare.pop();
    if (pipe) return pipe;
    making ??= inScratchFolder(makePipes).finally(() => {
      making = undefined;
    });
    await making;
  }
}

/** Node's own pipes are sockets, on which the everyday `> /dev/stderr` and `< /dev/stdin` fail. These are real ones. */
async function makePipes(folder: string): Promise<void> {
  const paths = Array.from({ length: PIPES_AT_ONCE }, (_, at) => join(folder, String(at)));
  await promisify(execFile)("mkfifo", paths, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
  for (const path of paths)
    spare.push({ readEnd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writeEnd: openSync(path, "w") });
}

async function inScratchFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "teamloom-pipes-"));
  return work(folder).finally(() => rm(folder, { recursive: true }));
}
