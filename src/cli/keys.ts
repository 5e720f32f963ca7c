import { type Command, Option } from "commander";
import { UsageError } from "../core/usage-error.ts";
import type { Keys } from "../server/keys.ts";
import type { Key, KeyRole } from "../server/schemas/access.ts";
import { headings, table } from "./format.ts";
import { choice } from "./options.ts";
import { stderr, stdout } from "./terminal.ts";

interface Flags {
  databaseUrl?: string;
  json?: boolean;
}

export function databaseOption(): Option {
  return new Option("--database-url <url>", "a PostgreSQL database that several machines share").env(
    "TEAMLOOM_DATABASE_URL",
  );
}

export function register(program: Command): void {
  const keys = program.command("keys").description("list, create and revoke the server's keys");
  const verb = (usage: string, description: string, isDefault = false): Command =>
    keys
      .command(usage, { isDefault })
      .description(description)
      .addOption(databaseOption())
      .option("--json", "print JSON");
  verb("list", "list the keys", true).action(list);
  verb("create [name]", "create a key and print it, only this once")
    .addOption(choice("--role <role>", "what it may do", "user", "developer", "admin").makeOptionMandatory())
    .action(create);
  verb("revoke <id>", "revoke a key, with effect at once").action(revoke);
}

async function list(flags: Flags): Promise<void> {
  const all = await withKeys(flags, async (keys) => {
    const found: Key[] = [];
    for (let page_token: string | undefined; ; ) {
      const { data, next_page_token } = await keys.list({ limit: 1000, page_token });
      found.push(...data);
      if (!next_page_token) return found;
      page_token = next_page_token;
    }
  });
  if (flags.json) return stdout.json(all);
  if (!all.length) return stdout.line("No keys. `teamloom keys create --role admin` makes one.");
  const rows = all.map(({ id, role, prefix, revoked_at, expires_at, name }) => {
    const state = revoked_at ? "revoked" : expires_at ? `until ${expires_at.slice(0, 10)}` : "active";
    return [id, role, `${prefix}…`, state, name];
  });
  stdout.write(table([headings("ID", "ROLE", "KEY", "STATE", "NAME"), ...rows]));
}

async function create(name: string | undefined, flags: Flags & { role: KeyRole }): Promise<void> {
  const { KeyInput } = await import("../server/schemas/access.ts");
  const { data } = KeyInput.safeParse({ name: name ?? flags.role, role: flags.role });
  if (!data) throw new UsageError("A key's name has 1 to 200 characters.");
  const made = await withKeys(flags, (keys) => keys.create(data));
  if (flags.json) return stdout.json(made);
  stderr.line(`Created the ${made.role} key ${made.id}. It is shown only this once.`);
  stdout.line(made.key);
}

async function revoke(id: string, flags: Flags): Promise<void> {
  const key = await withKeys(flags, (keys) => keys.revoke(id).then(() => keys.find(id)));
  if (!key) throw new UsageError(`There is no key ${id}. \`teamloom keys\` lists their ids.`);
  if (flags.json) return stdout.json(key);
  stdout.line(`Revoked ${key.name}.`);
}

async function withKeys<Result>({ databaseUrl }: Flags, use: (keys: Keys) => Promise<Result>): Promise<Result> {
  const [{ openBackend }, { createLog }] = await Promise.all([
    import("../server/backend.ts"),
    import("../server/log.ts"),
  ]);
  const backend = await openBackend({ databaseUrl, env: process.env, log: createLog() });
  return use(backend.keys).finally(backend.close);
}
