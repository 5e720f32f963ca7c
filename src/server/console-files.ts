import { existsSync } from "node:fs";
import { join } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono } from "hono";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data: blob:",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

export function hasConsole(root: string): boolean {
  return existsSync(join(root, "index.html"));
}

/** The console's files, which hold no data. Any other path is one of its screens, and gets `index.html`. */
export function consoleFiles(root: string): Hono {
  const app = new Hono();
  if (!hasConsole(root)) return app;
  app.get("*", async (context, next) => {
    context.header("content-security-policy", POLICY);
    context.header("cache-control", "no-cache");
    await next();
  });
  app.get("*", serveStatic({ root }));
  app.get("/assets/*", (context) => context.notFound());
  app.get("*", serveStatic({ root, path: "index.html" }));
  return app;
}
