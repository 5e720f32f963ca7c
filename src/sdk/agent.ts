import type { LanguageModel } from "../models/models.ts";
import type { Tool } from "../tools/tool.ts";
import { Cast } from "./cast.ts";
import type { SessionOptions } from "./options.ts";
import type { RunResult, SendOptions } from "./result.ts";
import { Session } from "./session.ts";

export interface AgentOptions {
  name?: string;
  description?: string;
  instructions?: string;
  /** `provider/id`, or an AI SDK model object. Default: from settings, else by the key that is set. */
  model?: string | LanguageModel;
  teammateModel?: string | LanguageModel;
  /** Where the model's provider is reached. */
  baseUrl?: string;
  tools?: Tool[];
  /** Takes the definition of a built-in role or an agent file instead. */
  role?: string;
}

/** A definition: prompt, model and tools. It does nothing until a session of it is given an input. */
export class Agent {
  readonly options: AgentOptions;

  constructor(options: AgentOptions = {}) {
    this.options = options;
  }

  /** A session that works in `dir`. Without one, it has no file or shell tools. */
  session(dir?: string, options: SessionOptions = {}): Session {
    const { name, description = "", instructions, model, teammateModel, baseUrl, tools, role } = this.options;
    const cast = new Cast();
    const own = role === undefined && (name ?? instructions ?? tools) !== undefined ? (name ?? "agent") : undefined;
    if (own) {
      const prompt = instructions ?? "";
      cast.addRole({ name: own, description, prompt, source: "code", tools: null, disallowedTools: [], hidden: true });
    }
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
