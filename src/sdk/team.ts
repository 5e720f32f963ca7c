import { z } from "zod";
import { type Budget, DEFAULT_DELEGATION, MAX_TEAM_SIZE } from "../core/config.ts";
import { type Crew, sameName } from "../core/role.ts";
import { UsageError } from "../core/usage-error.ts";
import type { LanguageModel } from "../models/models.ts";
import type { Tool } from "../tools/tool.ts";
import { Agent, definitionOptions } from "./agent.ts";
import { Cast, codeRole } from "./cast.ts";
import { callOptions, checked, count } from "./checked.ts";
import { type Connection, connect } from "./connection.ts";
import { checkOptions, type SessionOptions } from "./options.ts";
import type { RunResult, SendOptions, StreamEvent } from "./result.ts";
import { bothForms, type Schema } from "./schemas.ts";
import { Session } from "./session.ts";

export const TeamMode = {
  /** The leader hands parts to members, and combines their answers. */
  coordinate: "coordinate",
  /** One member gets the request unchanged, and its answer is the team's. */
  route: "route",
  /** All members get the request at once, and the leader merges their answers. */
  collaborate: "collaborate",
  /** The leader posts tasks for members on a board, round after round. */
  tasks: "tasks",
} as const;

export type TeamMode = Crew["mode"];

type RunSettings = Pick<SessionOptions, "store" | "env" | "budget" | "confirm" | "permissions" | "onEvent">;

export interface TeamOptions<Structured = unknown> extends RunSettings {
  name?: string;
  /** What the leader of a team that this one is a member of reads. */
  description?: string;
  /** For the leader. */
  instructions?: string;
  /** The leader's, and that of members that name none. Default: the first member's. */
  model?: string | LanguageModel;
  baseUrl?: string;
  /** The leader's own. */
  tools?: Tool[];
  members: (Agent | Team)[];
  /** Default: `coordinate`. */
  mode?: TeamMode;
  /** Rounds of work in mode `tasks`. Default: 10. */
  maxIterations?: number;
  /** Shows earlier members' answers to later ones. */
  shareMemberInteractions?: boolean;
  outputSchema?: Schema<Structured>;
}

export interface TeamRunOptions<Structured = unknown> extends SendOptions<Structured> {
  /** Continues that run's conversation and budget. */
  sessionId?: string;
  budget?: Partial<Budget>;
}

/** Nested teams included. */
const MAX_MEMBERS = 500;

const runOptions = callOptions.extend(
  z.object({ outputSchema: z.unknown(), sessionId: z.unknown(), budget: z.unknown() }).partial().shape,
);

/** Agents, or further teams, under a leader. It keeps nothing between runs but its connection to the store. */
export class Team<Structured = unknown> {
  readonly options: TeamOptions<Structured>;
  readonly #settings: RunSettings;
  readonly #cast = new Cast();
  readonly #sessions = new Set<Session>();
  #connection: Promise<Connection> | undefined;

  constructor(options: TeamOptions<Structured>) {
    const { store, env, budget, confirm, permissions, onEvent, ...definition } = options;
    this.#settings = { store, env, budget, confirm, permissions, onEvent };
    checked("Team option", teamOptions, definition);
    checkOptions(this.#settings);
    if (options.outputSchema) bothForms("outputSchema", options.outputSchema);
    this.options = { ...options, members: [...options.members] };

    const { role } = seat(this.#cast, this, options.name ?? "team");
    const { model, baseUrl } = leadingModel(this);
    this.#cast.leader = { role, model: this.#cast.nameFor(model), baseUrl };
  }

  /** Each run is a new tree with its own budget, unless it is given a `sessionId`. */
  run<Output = Structured>(input: string, options: TeamRunOptions<Output> = {}): Promise<RunResult<Output>> {
    return this.#inSession(options, (session, given) => session.send(input, given));
  }

  /** Goes on with a run that was paused or cut short. */
  resume<Output = Structured>(
    sessionId: string,
    options: Omit<TeamRunOptions<Output>, "sessionId"> = {},
  ): Promise<RunResult<Output>> {
    return this.#inSession({ ...options, sessionId }, (session, given) => session.resume(given));
  }

  /** Like `run`, giving each event as it happens and then the result. Leaving the loop early cancels the run. */
  async *stream<Output = Structured>(
    input: string,
    options: TeamRunOptions<Output> = {},
  ): AsyncGenerator<StreamEvent<Output>> {
    const { session, given } = this.#open(options);
    try {
      yield* session.stream(input, given);
    } finally {
      await this.#close(session);
    }
  }

  /** Pauses the runs that are under way, and lets go of the store. */
  async close(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    await Promise.all([...this.#sessions].map((session) => session.close()));
    await (await connection?.catch(() => undefined))?.release();
  }

  async #inSession<Output>(
    options: TeamRunOptions<Output>,
    work: (session: Session, given: SendOptions<Output>) => Promise<RunResult<Output>>,
  ): Promise<RunResult<Output>> {
    const { session, given } = this.#open(options);
    return work(session, given).finally(() => this.#close(session));
  }

  #open<Output>(options: TeamRunOptions<Output>): { session: Session; given: SendOptions<Output> } {
    checked("option", runOptions, options);
    const { signal, sessionId, budget, outputSchema = this.options.outputSchema as Schema<Output> } = options;
    const session = new Session(undefined, this.#cast, {
      ...this.#settings,
      sessionId,
      budget: budget ? { ...this.#settings.budget, ...budget } : this.#settings.budget,
      // Every member can be at work at once.
      team: { mode: "off", size: MAX_TEAM_SIZE },
      maxParallelTasks: Math.max(this.#cast.roles.length, DEFAULT_DELEGATION.maxParallel),
    });
    this.#sessions.add(session);
    // A store in memory lasts only while someone holds it. If it cannot be opened, the session says so.
    this.#connection ??= connect(this.#settings);
    this.#connection.catch(() => (this.#connection = undefined));
    return { session, given: { signal, outputSchema } };
  }

  #close(session: Session): Promise<void> {
    this.#sessions.delete(session);
    return session.close();
  }
}

const teamOptions = definitionOptions.extend({
  members: z
    .array(z.custom<Agent | Team>((one) => one instanceof Agent || one instanceof Team, "expected an Agent or a Team"))
    .min(1)
    .max(MAX_TEAM_SIZE),
  mode: z.enum(TeamMode).optional(),
  maxIterations: count.optional(),
  shareMemberInteractions: z.boolean().optional(),
  outputSchema: z.unknown().optional(),
});

/** Makes a role of an agent or a team, and of all below it. Its path keeps it apart from namesakes in other teams. */
function seat(cast: Cast, member: Agent | Team, path: string): Omit<Crew["members"][number], "name"> {
  if (cast.roles.length > MAX_MEMBERS) throw new UsageError(`A team has at most ${MAX_MEMBERS} members in all.`);
  const { description, instructions, tools } = member.options;
  const { model, baseUrl } = leadingModel(member);
  const crew = member instanceof Team ? crewOf(cast, member, path) : undefined;
  const role = { ...codeRole(path, description, instructions), model: cast.nameFor(model), hidden: true, crew };
  cast.addRole(role, tools);
  if (baseUrl !== undefined) cast.addresses.push({ model: role.model, baseUrl });
  return { role: path, crew };
}

function crewOf(cast: Cast, { options }: Team, path: string): Crew {
  const { mode = "coordinate", maxIterations = 10, shareMemberInteractions = false } = options;
  const members: Crew["members"] = [];
  for (const [place, member] of options.members.entries()) {
    const name = member.options.name?.trim();
    if (!name) throw new UsageError(`Member ${place + 1} of ${path} needs a name.`);
    if (sameName(name, "leader") || members.some((other) => sameName(other.name, name))) {
      throw new UsageError(`The name ${name} is taken in ${path}. Names match ignoring case.`);
    }
    if (member instanceof Agent && member.options.role !== undefined) {
      throw new UsageError(`${name} takes a role from files, and a Team has no folder. Give it instructions.`);
    }
    members.push({ name, ...seat(cast, member, `${path}/${encodeSlashes(name)}`) });
  }
  return { mode, members, maxIterations, shareMemberInteractions };
}

function encodeSlashes(name: string): string {
  return name.replace(/[%/]/g, encodeURIComponent);
}

function leadingModel(member: Agent | Team): Pick<TeamOptions, "model" | "baseUrl"> {
  const { model, baseUrl } = member.options;
  const first = member instanceof Team ? member.options.members[0] : undefined;
  if (model !== undefined || !first) return { model, baseUrl };
  const inherited = leadingModel(first);
  return { model: inherited.model, baseUrl: baseUrl ?? inherited.baseUrl };
}
