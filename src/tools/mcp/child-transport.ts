import { setTimeout as sleep } from "node:timers/promises";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { Started } from "../../workspace/workspace.ts";

const MESSAGE_MEGABYTES = 32;
const STDERR_TAIL = 1000;
/** How long a server has to leave by itself once its input ends, and its last words have to arrive. */
const GRACE_MS = 300;

/** MCP over the pipes of a process of the workspace. The library's own transport would start one that is not recorded. */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the server wrote to stderr. */
  stderr = "";
  readonly #process: Started;
  readonly #onEnd: (why: string) => void;
  readonly #buffer = new ReadBuffer({ maxBufferSize: MESSAGE_MEGABYTES * 2 ** 20 });

  constructor(process: Started, onEnd: (why: string) => void) {
    this.#process = process;
    this.#onEnd = onEnd;
  }

  async start(): Promise<void> {
    const { child, exited } = this.#process;
    // A broken pipe means an exit, which is reported below.
    child.stdin.on("error", () => {});
    child.stdout.on("data", (chunk: Buffer) => this.#receive(chunk));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.stderr = (this.stderr + text).slice(-STDERR_TAIL);
    });
    const drained = new Promise((resolve) => child.once("close", resolve));
    void exited.then(async (code) => {
      await Promise.race([drained, sleep(GRACE_MS)]);
      this.#onEnd(code === null ? "its process was killed" : `its process exited with code ${code}`);
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#process.child.stdin.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    this.#process.child.stdin.end();
    await Promise.race([this.#process.exited, sleep(GRACE_MS, undefined, { ref: false })]);
    await this.#process.kill();
  }

  #receive(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch {
      this.#onEnd(`it sent a message of more than ${MESSAGE_MEGABYTES} MB`);
    }
    for (let message = this.#next(); message; message = this.#next()) this.onmessage?.(message);
  }

  #next(): JSONRPCMessage | null {
    for (;;) {
      try {
        return this.#buffer.readMessage();
      } catch {
        // JSON that is no message: many servers log to stdout.
      }
    }
  }
}
