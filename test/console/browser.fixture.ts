import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

export const chromiumPath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)))
  .find((path) => existsSync(path));

/** Headless, and with none of the requests that a browser makes on its own. */
export function launchChromium(): Promise<Browser> {
  if (!chromiumPath) throw new Error(`None of ${NAMES.join(", ")} is on PATH.`);
  const quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"];
  return chromium.launch({ executablePath: chromiumPath, args: ["--disable-gpu", "--no-first-run", ...quiet] });
}
