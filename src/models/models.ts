import type { RunConfig } from "../core/config.ts";
import type { Settings } from "../definitions/settings.ts";
import { assemble, type Makings } from "./assemble.ts";
import { Backoff, backoffAt } from "./backoff.ts";
import { resolveEndpoint } from "./endpoint.ts";
import { type Model, ModelError } from "./model.ts";
import { showModel } from "./ollama.ts";
import { catalogueListing, FREE, type Listing, listingAt } from "./prices.ts";
import { PROTOCOLS } from "./protocols.ts";
import { type Env, isBuiltIn, splitName } from "./providers.ts";

/** An AI SDK language-model object, of specification v3 or v4. */
export interface LanguageModel {
  readonly specificationVersion: "v3" | "v4";
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<{ stream: unknown }>;
}

/** The `provider/id` under which a host program's model is stored and looked up in settings. */
export function nameOf(object: LanguageModel): string {
  return `${object.provider.split(".")[0]}/${object.modelId}`;
}

interface Sources {
  settings: Pick<Settings, "models" | "endpoints" | "aliases">;
  env: Env;
  addresses: RunConfig["addresses"];
  /** A host program's models, by name. */
  objects?: ReadonlyMap<string, LanguageModel>;
  /** If given, no other provider is called. */
  providers?: string[];
}

const backoffOfObject = new WeakMap<LanguageModel, Backoff>();

/** The models of one tree. A provider's package is loaded when one of its models is first asked for. */
export class Models {
  readonly #sources: Sources;
  readonly #models = new Map<string, Promise<Model>>();

  constructor(sources: Sources) {
    this.#sources = sources;
  }

  /** Takes `provider/id` or an alias from settings. Rejects with a `setup` error if it cannot be used. */
  get(nameOrAlias: string): Promise<Model> {
    const name = own(this.#sources.settings.aliases, nameOrAlias) ?? nameOrAlias;
    const object = this.#sources.objects?.get(name);
    const model = this.#models.get(name) ?? (object ? this.#adopt(name, object) : this.#connect(name));
    this.#models.set(name, model);
    return model;
  }

  async #connect(name: string): Promise<Model> {
    const { settings, addresses, env, providers } = this.#sources;
    const { provider, id } = splitName(name);
    if (!id) throw new ModelError("setup", `"${name}" is not a model name. Write provider/id.`);
    if (providers && !providers.includes(provider))
      throw new ModelError("setup", `"${provider}" is not offered here. The providers are ${providers.join(", ")}.`);
    const endpoint = resolveEndpoint(provider, own(settings.endpoints, provider), own(addresses, provider), env);
    const protocol = PROTOCOLS[endpoint.protocol];
    const sellers = [
      ...(endpoint.local ? [] : [{ providerApiUrl: endpoint.url }]),
      ...(protocol.openModels ? [] : [{ providerId: endpoint.protocol }]),
    ];
    const { clientAt, fetchFor } = await import("./transport.ts");
    const known =
      endpoint.protocol === "ollama"
        ? showModel(id, endpoint, fetchFor(endpoint.url, env)).then((shown) => ({ ...FREE, ...shown }))
        : catalogueListing(id, sellers);
    const [listing, client] = await Promise.all([this.#listing(name, known), clientAt(endpoint, id, env)]);
    const backoff = backoffAt(endpoint.url, endpoint.key);
    return assemble({ name, client, protocol, endpoint, backoff, listing, settings: this.#settings(name) });
  }

  async #adopt(name: string, object: LanguageModel): Promise<Model> {
    if (!["v3", "v4"].includes(object.specificationVersion)) {
      throw new ModelError("setup", `${name} must be an AI SDK model of specification v3 or v4. Upgrade its package.`);
    }
    const { provider, id } = splitName(nameOf(object));
    const free = provider === "scripted" || provider === "ollama";
    const backoff = backoffOfObject.get(object) ?? new Backoff();
    backoffOfObject.set(object, backoff);
    return assemble({
      name,
      client: object as Makings["client"],
      protocol: isBuiltIn(provider) ? PROTOCOLS[provider] : undefined,
      backoff,
      listing: await this.#listing(name, free ? FREE : catalogueListing(id, [{ providerId: provider }])),
      settings: this.#settings(name),
    });
  }

  async #listing(name: string, known: Listing | Promise<Listing>): Promise<Listing> {
    const { price } = this.#settings(name);
    return { ...(await known), ...(price && listingAt(price)) };
  }

  #settings(name: string): Makings["settings"] {
    const { models, endpoints } = this.#sources.settings;
    return { ...own(endpoints, splitName(name).provider), ...own(models, name) };
  }
}

/** Names come from models too, and `constructor` is no endpoint. */
function own<T>(record: Record<string, T>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}
