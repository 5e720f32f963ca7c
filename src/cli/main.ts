#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import * as agents from "./agents.ts";
import * as approve from "./approve.ts";
import * as attach from "./attach.ts";
import * as board from "./board.ts";
import * as cancel from "./cancel.ts";
import * as chat from "./chat.ts";
import * as cleanup from "./cleanup.ts";
import * as remove from "./delete.ts";
import * as demo from "./demo.ts";
import * as diff from "./diff.ts";
import * as doctor from "./doctor.ts";
import * as events from "./events.ts";
import { reportFailure } from "./exit.ts";
import * as keys from "./keys.ts";
import * as resume from "./resume.ts";
import * as run from "./run.ts";
import * as send from "./send.ts";
import * as serve from "./serve.ts";
import * as sessions from "./sessions.ts";
import * as stop from "./stop.ts";
import { stderr, stdout } from "./terminal.ts";
import * as trust from "./trust.ts";
import * as undo from "./undo.ts";
import * as usage from "./usage.ts";
import * as worker from "./worker.ts";

// Each command imports the engine only when it runs, so that `--help` starts at once.
const GROUPS = {
  "Work:": [chat, run, resume, demo],
  "Watch:": [attach, sessions, board, events, usage, diff],
  "Steer:": [send, approve, stop, cancel],
  "Tidy up:": [undo, cleanup, remove],
  "Set up:": [agents, trust, doctor],
  "Serve:": [serve, worker, keys],
};

const program = new Command("teamloom")
  .description("Teams of LLM agents on a shared task board.")
  .version(createRequire(import.meta.url)("../../package.json").version)
  .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) })
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .exitOverride();

for (const [heading, commands] of Object.entries(GROUPS)) {
  program.commandsGroup(heading);
  for (const command of commands) command.register(program);
}
program.helpCommand(false).addHelpText("after", "\n`teamloom <command> --help` lists a command's options.");
await program.parseAsync(chat.withDefaultCommand(process.argv.slice(2)), { from: "user" }).catch(reportFailure);
