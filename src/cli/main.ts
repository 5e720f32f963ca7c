#!/usr/bin/env node
import { Command } from "commander";
import * as attach from "./attach.ts";
import * as demo from "./demo.ts";
import * as keys from "./keys.ts";
import * as serve from "./serve.ts";
import * as worker from "./worker.ts";

// Each command imports the engine only when it runs, so that `--help` starts at once.
const program = new Command("teamloom");
for (const command of [attach, demo, serve, worker, keys]) command.register(program);
await program.parseAsync();
