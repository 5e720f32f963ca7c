import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Problem } from "../definitions/definitions.ts";
import type { Project } from "../definitions/project.ts";
import type { Settings } from "../definitions/settings.ts";
import { chooseModel, providerKeys } from "../models/choice.ts";
import { Models } from "../models/models.ts";
import { McpServers } from "../tools/mcp/servers.ts";
import { probeSandbox } from "../workspace/sandbox.ts";
import { Workspace } from "../workspace/workspace.ts";
import { counted } from "./format.ts";
import { watchForInterruption } from "./interruption.ts";
import { nearby } from "./preamble.ts";
import { type ProjectFlags, placeOf, projectOf } from "./project-files.ts";
import { withSessions } from "./stored-session.ts";

export interface CheckupFlags extends ProjectFlags {
  model?: string;
  baseUrl?: string;
}

/** `fail` stops a run or one of its tools; `warn` leaves something out. Without `fix`, the detail names it. */
interface Check {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  fix?: string;
}

type Finding = Omit<Check, "name">;
type Place = ReturnType<typeof placeOf>;

const OLDEST_GIT = "2.36";

/** Tries all that a run here would need. It sends nothing to a model. */
export async function checkUp(flags: CheckupFlags): Promise<Check[]> {
  const place = placeOf(flags);
  const loading = projectOf(flags);
  const project = await loading.catch(() => undefined);
  const checks = [
    check("settings", async () => settingsFindings(await loading, place)),
    project && check("keys", async () => keyFindings(project.settings)),
    project && check("model", () => modelFindings(project.settings, flags)),
    check("sandbox", () => sandboxFindings(project?.settings)),
    check("git", gitFindings),
    check("store", () => storeFindings(place)),
    project && check("roles", async () => roleFindings(project, place)),
    project && check("trust", async () => trustFindings(project, place)),
    project && check("mcp", () => serverFindings(project, place)),
  ];
  return (await Promise.all(checks)).flatMap((found) => found ?? []);
}

async function check(name: string, look: () => Promise<Finding[]>): Promise<Check[]> {
  const findings = await look().catch((error): Finding[] => [{ status: "fail", detail: error.message }]);
  return findings.map((finding) => ({ name, ...finding }));
}

function settingsFindings({ problems }: Project, { cwd }: Place): Finding[] {
  const skipped = problems.filter(({ path }) => path.endsWith(".json"));
  return skipped.length ? warning(skipped, cwd, "Correct or remove each.") : [{ status: "ok", detail: "no faults" }];
}

function keyFindings(settings: Settings): Finding[] {
  const set = providerKeys(settings, process.env).flatMap(({ variable, isSet }) => (isSet ? variable : []));
  return [{ status: "ok", detail: set.length ? `set: ${set.join(", ")}` : "none is set; local models need none" }];
}

async function modelFindings(settings: Settings, flags: CheckupFlags): Promise<Finding[]> {
  const { env } = process;
  const choice = chooseModel({ model: flags.model, baseUrl: flags.baseUrl, settings, env });
  const models = new Models({ settings, env, addresses: choice.addresses });
  const findingFor = async (name: string, why: string): Promise<Finding> => {
    if ((await models.get(name)).priced) return { status: "ok", detail: `${name} (${why})` };
    return {
      status: "warn",
      detail: `${name} (${why}) has no known price, so a budget in dollars cannot stop it`,
      fix: `Set its "price" under "models" in settings.`,
    };
  };
  return Promise.all([
    findingFor(choice.model, choice.why),
    ...(choice.teammateModel ? [findingFor(choice.teammateModel, "for teammates")] : []),
  ]);
}

async function sandboxFindings(settings: Settings | undefined): Promise<Finding[]> {
  const detail = "shell commands are not sandboxed, so they need approval";
  if (settings?.sandbox.enabled === false) {
    return [{ status: "warn", detail, fix: `Set "sandbox.enabled" to true in settings.` }];
  }
  const probe = await probeSandbox();
  if ("unavailable" in probe) return [{ status: "warn", detail, fix: probe.unavailable }];
  return [{ status: "ok", detail: `${probe.name} refused a forbidden write` }];
}

async function gitFindings(): Promise<Finding[]> {
  const { stdout } = await promisify(execFile)("git", ["--version"], { cwd: "/" }).catch(() => ({ stdout: "" }));
  const [version] = /\d+\.\d+/.exec(stdout) ?? [];
  if (version && version.localeCompare(OLDEST_GIT, "en", { numeric: true }) >= 0) {
    return [{ status: "ok", detail: stdout.trim() }];
  }
  const detail = `${version ? `git ${version} is too old` : "git is missing"} for diff, undo and worktree isolation`;
  return [{ status: "warn", detail, fix: `Install git ${OLDEST_GIT} or later.` }];
}

async function storeFindings({ stateHome }: Place): Promise<Finding[]> {
  await withSessions((sessions) => sessions.list({ limit: 1 }));
  return [{ status: "ok", detail: `opens in ${stateHome}` }];
}

function roleFindings({ definitions: { roles, skills }, problems }: Project, { cwd }: Place): Finding[] {
  const own = roles.filter(({ source }) => source !== "built-in");
  const skipped = problems.filter(({ path }) => !path.endsWith(".json"));
  return [
    { status: "ok", detail: `${counted(own.length, "agent file")} and ${counted(skills.length, "skill")} loaded` },
    ...warning(skipped, cwd, "Correct each file. The others work meanwhile."),
  ];
}

function trustFindings({ untrusted }: Project, { cwd }: Place): Finding[] {
  if (!untrusted.length) return [{ status: "ok", detail: "nothing waits for trust" }];
  return warning(untrusted, cwd, "These are left out. If you trust them, run `teamloom trust`.");
}

/** Starts each trusted server as a run would, and lists its tools. */
async function serverFindings({ definitions, settings }: Project, { cwd, stateHome }: Place): Promise<Finding[]> {
  const servers = definitions.mcpServers;
  if (!Object.keys(servers).length) return [{ status: "ok", detail: "no servers to start" }];
  const { env } = process;
  const probe = settings.sandbox.enabled ? await probeSandbox() : undefined;
  const outputDir = await mkdtemp(join(tmpdir(), "teamloom-doctor-"));
  const workspace = new Workspace({
    root: cwd,
    stateHome,
    outputDir,
    sandbox: probe && !("unavailable" in probe) ? probe : null,
    env,
    passEnv: settings.sandbox.env,
    processes: { started: async () => {}, ended: () => {} },
  });
  const { interrupted, dispose } = watchForInterruption();
  const findingFor = async (name: string): Promise<Finding> => {
    const problems: string[] = [];
    const client = new McpServers({ servers, env, workspace, onProblem: (message) => problems.push(message) });
    const cutShort = interrupted.then(({ reason }) => void problems.push(`${name}: ${reason}`));
    const tools = await Promise.race([client.toolsOf([name]), cutShort]).finally(() => client.close());
    if (tools && !problems.length) return { status: "ok", detail: `${name}: ${counted(tools.length, "tool")}` };
    const fix = "Correct or remove the server in .mcp.json, settings or its role.";
    return { status: tools?.length ? "warn" : "fail", detail: problems.join("\n"), fix };
  };
  return Promise.all(Object.keys(servers).map(findingFor)).finally(async () => {
    await workspace.close();
    await rm(outputDir, { recursive: true, force: true });
    dispose();
  });
}

function warning(problems: Problem[], cwd: string, fix: string): Finding[] {
  const detail = problems.map(({ path, message }) => `${nearby(path, cwd)}: ${message}`).join("\n");
  return problems.length ? [{ status: "warn", detail, fix }] : [];
}
