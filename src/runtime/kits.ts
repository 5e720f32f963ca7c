import { mayDelegate } from "../core/jobs.ts";
import type { Role } from "../core/role.ts";
import { derivedId, isTeammate, parentOf, type Session, type TreeState, teamOf } from "../core/state.ts";
import { findRole } from "../definitions/roles.ts";
import { resolveModel } from "../models/choice.ts";
import type { Model } from "../models/model.ts";
import { Models } from "../models/models.ts";
import { offersTool } from "../permissions/decide.ts";
import { McpServers } from "../tools/mcp/servers.ts";
import { skill } from "../tools/skill.ts";
import { searchService } from "../tools/web/search-service.ts";
import { type Search, webSearch } from "../tools/web-search.ts";
import type { Host } from "./host.ts";
import { type Standing, systemPrompt } from "./prompts/system.ts";
import { type AnyTool, coordinationTools, WORKSPACE_TOOLS } from "./toolbox.ts";
import type { Workplace } from "./workplace.ts";

export const CHARS_PER_TOKEN = 4;

/** What a session works with. Sessions of the same standing share one kit, and so one cached prefix. */
export interface Kit {
  role: Role;
  model: Model;
  system: string;
  tools: AnyTool[];
  /** A search service from settings, which outranks the provider's own. */
  search?: Search;
  cacheKey: string;
  prefixChars: number;
  /** Characters that one tool result, digest or briefing may take in this model's window. */
  room: number;
}

/** Works out each session's role, model, tools and prompt from the run's frozen definitions. */
export class Kits {
  readonly models: Models;
  readonly #state: TreeState;
  readonly #host: Host;
  readonly #workplace: Workplace | undefined;
  readonly #report: (message: string) => void;
  readonly #kits = new Map<string, Promise<Kit>>();
  #servers: Promise<McpServers> | undefined;

  constructor(state: TreeState, host: Host, workplace: Workplace | undefined, report: (message: string) => void) {
    this.#state = state;
    this.#host = host;
    this.#workplace = workplace;
    this.#report = report;
    this.models = new Models({
      settings: host.settings,
      env: host.env,
      addresses: state.config.addresses,
      objects: host.models,
      providers: host.providers,
    });
  }

  kitOf(session: Session): Promise<Kit> {
    const model = this.modelNameOf(session);
    const coordination = coordinationTools(this.#state, session, this.#offersDelegation(session));
    const key = JSON.stringify([
      session.role,
      partOf(this.#state, session),
      model,
      coordination.map(({ name }) => name),
    ]);
    const kit = this.#kits.get(key) ?? this.#assemble(session, model, coordination);
    this.#kits.set(key, kit);
    return kit;
  }

  /** As spawned, else the role's own, else the run's model for teammates, else the parent's. */
  modelNameOf(session: Session): string {
    const { config } = this.#state;
    const parent = parentOf(this.#state, session);
    if (!parent) return config.model;
    const inherited = (isTeammate(session) ? config.teammateModel : undefined) ?? this.modelNameOf(parent);
    const isCopy = isTeammate(session) && session.role === parent.role;
    const wanted = session.model ?? (isCopy ? undefined : findRole(this.#host.definitions.roles, session.role)?.model);
    return wanted === undefined ? inherited : this.resolve(wanted, inherited);
  }

  resolve(name: string, inherited: string): string {
    if (this.#host.models?.has(name)) return name;
    const resolved = resolveModel(name, inherited, this.#host.settings);
    if (resolved.note) this.#report(resolved.note);
    return resolved.name;
  }

  async close(): Promise<void> {
    await (await this.#servers)?.close();
  }

  #offersDelegation(session: Session): boolean {
    return mayDelegate(this.#state, session) && this.#host.definitions.roles.some(({ hidden }) => !hidden);
  }

  async #assemble(session: Session, modelName: string, coordination: AnyTool[]): Promise<Kit> {
    const { definitions, settings, env } = this.#host;
    const { policy, team, isolation } = this.#state.config;
    const role = findRole(definitions.roles, session.role);
    if (!role) throw new Error(`The role "${session.role}" is not defined any more.`);
    const [model, served] = await Promise.all([this.models.get(modelName), this.#servedTools(role)]);
    if (!model.priced) {
      this.#report(
        `No price is known for ${model.name}, so only the limit on calls bounds its cost. Set it under "models" in settings.`,
      );
    }

    const search = searchService(settings.webSearch, env);
    const builtIn: AnyTool[] = this.#workplace ? [...WORKSPACE_TOOLS] : [];
    if (this.#workplace && (search || model.search)) builtIn.push(webSearch);
    else if (this.#workplace && offersTool(webSearch.name, policy, role)) {
      this.#report(
        `web_search is not offered: ${model.name} has no search of its own, and settings name no "webSearch" service.`,
      );
    }
    if (definitions.skills.some(({ hidden }) => !hidden)) builtIn.push(skill);
    const own = this.#host.tools?.get(role.name) ?? [];
    const offered = [...builtIn, ...coordination, ...served, ...own].filter(({ name, fullName = name }) =>
      offersTool(fullName, policy, role),
    );
    // The host program's tool replaces ours of the same name.
    const tools = [...new Map(offered.map((tool) => [tool.name, tool])).values()];

    const room = Math.min(30_000, Math.max(2000, Math.floor((model.inputLimit * CHARS_PER_TOKEN) / 8)));
    const names = new Set(tools.map(({ name }) => name));
    const workspace = await this.#workplace?.main();
    const standing = {
      role,
      part: partOf(this.#state, session),
      ...team,
      tools: names,
      workspace: workspace && { sandboxed: workspace.sandboxed, permissions: policy.mode, isolation },
      room,
    };
    const system = systemPrompt(standing, definitions);
    const prefix = system + JSON.stringify(tools);
    return { role, model, system, tools, search, room, cacheKey: derivedId(prefix), prefixChars: prefix.length };
  }

  async #servedTools(role: Role): Promise<AnyTool[]> {
    const { definitions, env, secrets, network } = this.#host;
    const variables = { ...(this.#host.variables ?? env), ...secrets };
    const shared = Object.entries(definitions.mcpServers).flatMap(([name, server]) => (server.shared ? name : []));
    const names = [...shared, ...(role.mcpServers ?? [])];
    if (!names.length || !this.#workplace) return [];
    this.#servers ??= this.#workplace.main().then(
      (workspace) =>
        new McpServers({
          servers: definitions.mcpServers,
          env,
          variables,
          workspace,
          network,
          onProblem: this.#report,
        }),
    );
    return (await this.#servers).toolsOf(names);
  }
}

function partOf(state: TreeState, session: Session): Standing["part"] {
  if (session.kind === "root") return "root";
  if (session.job) return session.job.member ? "member" : "child";
  return teamOf(state, session)?.leader.crew ? "member" : "teammate";
}
