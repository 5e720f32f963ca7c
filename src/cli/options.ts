import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_BUDGET, DEFAULT_TEAM_SIZE, type Isolation, MAX_TEAM_SIZE, type TeamMode } from "../core/config.ts";
import type { TeammateMode } from "../definitions/settings.ts";

/** The flags of `run` and `resume`. */
export interface RunFlags {
  cwd?: string;
  model?: string;
  teammateModel?: string;
  baseUrl?: string;
  agent?: string;
  agentDir?: string[];
  team?: TeamMode;
  size?: number;
  teammateMode?: TeammateMode;
  isolation?: Isolation;
  planApproval?: "leader" | "user";
  check?: string;
  permissionMode?: string;
  allow?: string[];
  deny?: string[];
  addDir?: string[];
  approvals?: "prompt" | "deny" | "wait";
  trust?: boolean;
  budget?: number;
  maxCalls?: number;
  /** In milliseconds. */
  timeout?: number;
  json?: boolean;
  streamJson?: boolean;
  quiet?: boolean;
}

/** The flags of a command that works on one stored session, or on one folder. */
export interface FolderFlags {
  cwd?: string;
  json?: boolean;
}

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** A timer cannot wait for 25. */
const MAX_TIMEOUT_DAYS = 24;

export function withRunOptions(command: Command): Command {
  return command
    .option("--cwd <folder>", "the project's folder (default: this one)")
    .optionsGroup("Models:")
    .option("--model <provider/id>", "the leader's model (default: from settings, else by the key that is set)")
    .option("--teammate-model <provider/id>", "the teammates' model (default: the leader's)")
    .option("--base-url <url>", "where the model's provider is reached")
    .optionsGroup("Team:")
    .addOption(choice("--team <mode>", "whether a team forms (default: auto)", "auto", "on", "off"))
    .option("--size <n>", `teammates at work at once (default: ${DEFAULT_TEAM_SIZE})`, wholeNumber(1, MAX_TEAM_SIZE))
    .addOption(choice("--teammate-mode <mode>", "whether teammates get tmux panes", "auto", "in-process", "tmux"))
    .option("--agent <role>", "the role that leads")
    .addOption(agentDirOption())
    .addOption(choice("--isolation <mode>", "whether each assignment gets its own checkout", "none", "worktree"))
    .addOption(choice("--plan-approval <who>", "who reviews teammates' plans", "leader", "user"))
    .option("--check <command>", "a shell command that must pass before the run is completed")
    .optionsGroup("Permissions:")
    .option("--permission-mode <mode>", "default, plan, ask or bypassPermissions")
    .option("--allow <rule>", "allow without asking, as in 'Bash(npm test:*)'; repeatable", repeated)
    .option("--deny <rule>", "never allow, as in 'Read(./.env)'; repeatable", repeated)
    .option("--add-dir <folder>", "a further folder that agents may read and change; repeatable", repeated)
    .addOption(
      choice(
        "--approvals <how>",
        "ask here, deny at once, or wait for `teamloom approve` (default: prompt on a terminal, else deny)",
        "prompt",
        "deny",
        "wait",
      ),
    )
    .option("--trust", "for this run, let the project's own files widen access")
    .optionsGroup("Limits, each of which pauses the run:")
    .option("--budget <usd>", `dollars for the whole session (default: ${DEFAULT_BUDGET.usd})`, dollarAmount)
    .option("--max-calls <n>", `model calls for the whole session (default: ${DEFAULT_BUDGET.calls})`, wholeNumber(1))
    .option("--timeout <time>", "seconds, or as in 90s, 10m or 2h", timeout)
    .optionsGroup("Output:")
    .option("--json", "print the result as one JSON object")
    .addOption(new Option("--stream-json", "print one event a line, and then the result").conflicts("json"))
    .option("-q, --quiet", "leave out the progress lines");
}

/** Adds `--cwd` and `--json`. */
export function withFolderOptions(command: Command): Command {
  return command.option("--cwd <folder>", "act as if started in this folder").option("--json", "print JSON");
}

/** A command whose first argument is a session, with `--cwd` and `--json`. */
export function sessionCommand(program: Command, name: string, description: string): Command {
  return withFolderOptions(program.command(name).description(description)).addArgument(sessionArgument());
}

export function sessionArgument(): Argument {
  return new Argument("[session]", "a session's id, or the start of it (default: the latest in this folder)");
}

export function agentDirOption(): Option {
  return new Option("--agent-dir <folder>", "a further folder of agent files; repeatable").argParser(repeated);
}

export function choice(flags: string, description: string, ...choices: string[]): Option {
  return new Option(flags, description).choices(choices);
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(min: number, max = 1_000_000_000): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

/** Milliseconds, from `90s`, `10m`, `1.5h` or `30d`. */
export function duration(text: string): number {
  const [, amount, unit] = /^(\d*\.?\d+)([smhd])$/.exec(text) ?? [];
  if (unit) return Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
  throw new InvalidArgumentError("Give a time such as 90s, 10m, 2h or 30d.");
}

function timeout(text: string): number {
  const ms = duration(/\d$/.test(text) ? `${text}s` : text);
  if (ms > 0 && ms <= MAX_TIMEOUT_DAYS * UNIT_MS.d) return ms;
  throw new InvalidArgumentError(`Give a time above 0 and up to ${MAX_TIMEOUT_DAYS}d.`);
}

function dollarAmount(text: string): number {
  const amount = Number(/^\$?(\d*\.?\d+)$/.exec(text)?.[1]);
  if (amount > 0) return amount;
  throw new InvalidArgumentError("Give US dollars above 0, such as 5 or 0.50.");
}
