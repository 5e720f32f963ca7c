import { type Role, sameName } from "../core/role.ts";
import { type LanguageModel, nameOf } from "../models/models.ts";
import type { Tool } from "../tools/tool.ts";

/** What a program defines in code for one session: roles, which are journalled, and functions, which are not. */
export class Cast {
  readonly roles: Role[] = [];
  /** The tools that every role inherits, as far as its own rules let it. */
  sharedTools: Tool[] = [];
  readonly #tools = new Map<string, Tool[]>();
  readonly models = new Map<string, LanguageModel>();
  /** Where the providers of members' models are reached. */
  readonly addresses: { model?: string; baseUrl: string }[] = [];
  /** The root's role and the run's models. What is absent comes from settings, or from the stored session. */
  leader: { role?: string; model?: string; teammateModel?: string; baseUrl?: string } = {};

  get hasFunctions(): boolean {
    return this.sharedTools.length + this.#tools.size + this.models.size > 0;
  }

  /** Adds a role, or replaces the one of that name. */
  addRole(role: Role, tools: Tool[] = []): void {
    const earlier = this.roles.findIndex(({ name }) => sameName(name, role.name));
    this.roles.splice(earlier === -1 ? this.roles.length : earlier, 1, role);
    if (tools.length) this.#tools.set(role.name, tools);
    else this.#tools.delete(role.name);
  }

  toolsByRole(roles: Role[]): Map<string, Tool[]> {
    return new Map(roles.map(({ name }) => [name, [...this.sharedTools, ...(this.#tools.get(name) ?? [])]]));
  }

  /** The name that the journal knows a model by. The same program gives the same names in each process. */
  nameFor(model: string | LanguageModel | undefined): string | undefined {
    if (typeof model !== "object") return model;
    for (let number = 1; ; number++) {
      const name: string = number === 1 ? nameOf(model) : `${nameOf(model)}#${number}`;
      if ((this.models.get(name) ?? model) !== model) continue;
      this.models.set(name, model);
      return name;
    }
  }
}

export function codeRole(name: string, description = "", prompt = ""): Role {
  return { name, description, prompt, source: "code", tools: null, disallowedTools: [] };
}

export function noSuchRole(roles: Role[], name: string): string {
  const names = roles.filter(({ hidden }) => !hidden).map((one) => one.name);
  const choice = `Choose from ${names.slice(0, 20).join(", ")}${names.length > 20 ? ", …" : ""}`;
  return `There is no agent "${name}".${names.length ? ` ${choice}; \`teamloom agents\` lists them.` : ""}`;
}
