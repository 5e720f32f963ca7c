import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { delimiter, isAbsolute } from "node:path";

const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

export interface GitCall {
  cwd: string;
  input?: Buffer | string;
  env?: Record<string, string | undefined>;
  config?: Record<string, string>;
  /** Exit codes other than 0 that are an answer and not a failure. */
  answers?: number[];
  signal?: AbortSignal;
}

export interface GitResult {
  output: Buffer;
  warnings: Buffer;
  code: number;
}

const SAFE_CONFIG = {
  "core.fsmonitor": "false",
  "core.hooksPath": devNull,
  "core.quotePath": "false",
  "core.protectNTFS": "false",
  "core.fsync": "objects,index",
  "core.compression": "1",
  "safe.directory": "*",
};

/** Runs git with none of the user's configuration or environment. */
export function git(args: string[], call: GitCall): Promise<GitResult> {
  const config = Object.entries({ ...SAFE_CONFIG, ...call.config }).flatMap(([key, value]) => [
    "-c",
    `${key}=${value}`,
  ]);
  const env = {
    // A relative entry would find a `git` that an agent left in the working directory.
    PATH: process.env.PATH?.split(delimiter).filter(isAbsolute).join(delimiter),
    LC_ALL: "C",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: devNull,
    GIT_ATTR_NOSYSTEM: "1",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_ALLOW_PROTOCOL: "",
    ...call.env,
  };
  return new Promise((resolve, reject) => {
    const options = {
      cwd: call.cwd,
      env,
      signal: call.signal,
      encoding: "buffer",
      maxBuffer: MAX_OUTPUT_BYTES,
    } as const;
    const child = execFile("git", [...config, ...args], options, (error, output, warnings) => {
      const code = error ? error.code : 0;
      if (typeof code === "number" && (code === 0 || call.answers?.includes(code)))
        return resolve({ output, warnings, code });
      if (code === "ENOENT") return reject(new Error("Snapshots and isolation need git 2.36 or later on the PATH."));
      reject(new Error(`git ${args[0]} failed: ${warnings.toString().trim() || error?.message}`));
    });
    // If git stops reading early, its exit code says why.
    child.stdin?.on("error", () => {}).end(call.input);
  });
}
