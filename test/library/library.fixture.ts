import { onTestFinished } from "vitest";
import { Agent, type AgentOptions, type SessionOptions } from "../../src/index.ts";
import { type Script, scripted } from "../../src/testing.ts";
import { scratch } from "../team.fixture.ts";

interface Scene extends SessionOptions {
  agent?: AgentOptions;
  /** With files, the session works in a folder that holds them. */
  files?: Record<string, string>;
}

/** A session on a store of its own, in which one script plays every agent. */
export function library(script: Script, { agent: definition, files, ...options }: Scene = {}) {
  const place = scratch(files);
  const model = scripted(script);
  const agent = new Agent({ model, ...definition });
  const open = (more: SessionOptions = {}) => {
    const session = agent.session(files && place.dir, { env: place.env, ...options, ...more });
    onTestFinished(() => session.close());
    return session;
  };
  return { ...place, agent, model, open, session: open() };
}

/** A promise that the test resolves. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
