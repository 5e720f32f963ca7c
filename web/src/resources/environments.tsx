import { Box } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Environment } from "../api/shapes.ts";
import { useRole } from "../shell/me.ts";
import { Check, Field, Select, TextArea } from "../ui/fields.tsx";
import { Section } from "../ui/form.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { Pairs } from "../ui/pairs.tsx";
import { DefinitionList, DefinitionPage, type Kind } from "./definitions.tsx";

const SOURCES = { empty: "An empty folder", git: "A git repository", folder: "A folder on the server" };

const ENVIRONMENT: Kind<Environment> = {
  noun: "environment",
  about: "Where a session works: its files, its setup and its network.",
  icon: Box,
  facts: {
    Workspace: ({ workspace }) => SOURCES[workspace.type],
    Network: ({ network }) => (network.enabled || network.shell ? "On" : "Off"),
  },
  Fields,
  read,
};

export function EnvironmentsPage(): ReactNode {
  return <DefinitionList kind={ENVIRONMENT} />;
}

export function EnvironmentPage(place: { id: string; tab?: string }): ReactNode {
  return <DefinitionPage kind={ENVIRONMENT} {...place} />;
}

function Fields({ item }: { item?: Environment }): ReactNode {
  const [type, setType] = useState<string>(item?.workspace.type ?? "empty");
  const showsHost = useRole("admin") || Boolean(item?.host_fields.length);
  const source: Record<string, string | undefined> = item?.workspace ?? {};
  return (
    <>
      <Section title="General">
        <Field label="Name" name="name" required defaultValue={item?.name} />
        <Field label="Description" name="description" defaultValue={item?.description} />
      </Section>
      <Section title="Workspace" about="All members of a session share it.">
        <Select
          label="Starts from"
          name="workspace.type"
          value={type}
          onChange={({ target }) => setType(target.value)}
          options={Object.entries(SOURCES).filter(([value]) => showsHost || value !== "folder")}
        />
        {type === "folder" && <Field label="Folder" name="workspace.path" required defaultValue={source.path} />}
        {type === "git" && (
          <>
            <Field label="Repository URL" name="workspace.url" required defaultValue={source.url} />
            <div className="side-by-side">
              <Field label="Branch or tag" name="workspace.ref" defaultValue={source.ref} />
              <Field
                label="Token secret"
                hint="The name of a secret in a vault."
                name="workspace.token_secret"
                defaultValue={source.token_secret}
              />
            </div>
          </>
        )}
        <TextArea
          label="Setup command"
          hint="Runs once, before the first model call."
          className="mono"
          name="setup_command"
          rows={2}
          spellCheck={false}
          defaultValue={item?.setup_command}
        />
      </Section>
      <Section title="Network" about="Off unless you turn it on.">
        <Check
          label="Public addresses"
          hint="For web tools, MCP servers and git clones."
          name="network.enabled"
          defaultChecked={item?.network.enabled}
        />
        {showsHost && (
          <>
            <Check
              label="Shell commands"
              hint="They get the server's own network without asking."
              name="network.shell"
              defaultChecked={item?.network.shell}
            />
            <TextArea
              label="Private hosts"
              hint="One a line."
              className="mono"
              name="network.private_hosts"
              rows={2}
              defaultValue={item?.network.private_hosts.join("\n")}
            />
          </>
        )}
      </Section>
      <Section title="Variables" about="Every key can read these. Put secrets in a vault.">
        <Pairs name="variables" noun="variable" initial={Object.entries(item?.variables ?? {})} />
      </Section>
    </>
  );
}

function read(values: FormValues): object {
  const source = ["type", "url", "ref", "token_secret", "path"].map((name) => [
    name,
    values.optional(`workspace.${name}`),
  ]);
  return {
    name: values.text("name"),
    description: values.text("description"),
    workspace: Object.fromEntries(source),
    setup_command: values.optional("setup_command"),
    network: {
      enabled: values.checked("network.enabled"),
      shell: values.checked("network.shell"),
      private_hosts: values.lines("network.private_hosts"),
    },
    variables: Object.fromEntries(values.pairs("variables")),
  };
}
