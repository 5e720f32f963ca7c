import { z } from "zod";
import type { LanguageModel } from "../models/models.ts";
import type { Tool } from "../tools/tool.ts";
import { Cast, codeRole } from "./cast.ts";
import { checked, displayName, modelOrName } from "./checked.ts";
import type { SessionOptions } from "./options.ts";
import type { RunResult, SendOptions } from "./result.ts";
import { Session } from "./session.ts";
import { toolList } from "./tool.ts";

export interface AgentOptions {
  name?: string;
  description?: string;
  instructions?: string;
  /** `provider/id`, or an AI SDK model object. Default: from settings, else by the key that is set. */
  model?: string | LanguageModel;
  teammateModel?: string | LanguageModel;
  /** Where the model's provider is reached. */
  baseUrl?: string;
  /** Made by `tool()`. Its teammates and children have them too, as far as their own rules allow. */
  tools?: Tool[];
  /** Takes the definition of a built-in role or an agent file instead. */
  role?: string;
}

/** What an agent and a team have in common. */
export const definitionOptions = z
  .strictObject({
    name: displayName,
    description: z.string(),
    instructions: z.string(),
    model: modelOrName,
    baseUrl: z.string(),
    tools: toolList,
  })
  .partial();

const agentOptions = definitionOptions
  .extend({ teammateModel: modelOrName.optional(), role: z.string().optional() })
  .refine(({ role, instructions }) => !role || !instructions, "give a role or instructions, not both");

/** A definition: prompt, model and tools. It does nothing until a session of it is given an input. */
export class Agent {
  readonly options: AgentOptions;

  constructor(options: AgentOptions = {}) {
    checked("Agent option", agentOptions, options);
    this.options = { ...options };
  }

  /** A session that works in `dir`. Without one, it has no file or shell tools. */
  session(dir?: string, options: SessionOptions = {}): Session {
    const { name, description, instructions, model, teammateModel, baseUrl, tools, role } = this.options;
    const cast = new Cast();
    const own = role === undefined && (name ?? instructions) !== undefined ? (name?.trim() ?? "agent") : undefined;
    if (own) cast.addRole({ ...codeRole(own, description, instructions), hidden: true });
    cast.sharedTools = tools ?? [];
    cast.leader = {
      role: own ?? role,
      model: cast.nameFor(model),
      teammateModel: cast.nameFor(teammateModel),
      baseUrl,
    };
    return new Session(dir, cast, options);
  }

  /** Goes on with a stored session, with a follow-up `message` if one is given. */
  async resume<Structured = unknown>(
    sessionId: string,
    { message, signal, outputSchema, ...options }: SessionOptions & SendOptions<Structured> & { message?: string } = {},
  ): Promise<RunResult<Structured>> {
    const session = this.session(undefined, { ...options, sessionId });
    return (
      message === undefined ? session.resume({ signal, outputSchema }) : session.send(message, { signal, outputSchema })
    ).finally(() => session.close());
  }
}
