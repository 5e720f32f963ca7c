import { type ReactNode, useState } from "react";
import { useAll } from "../api/queries.ts";
import type { Agent, Vault } from "../api/shapes.ts";
import { BudgetField, TeamModeField, TeamSizeField } from "../sessions/team-fields.tsx";
import { useMe, useRole } from "../shell/me.ts";
import { Check, Choices, Field, Select, TextArea } from "../ui/fields.tsx";
import { Section } from "../ui/form.tsx";

export function AgentFields({ item: agent }: { item?: Agent }): ReactNode {
  const { server } = useMe();
  const vaults = useAll<Vault>("/vaults", useRole("developer")).data ?? [];
  return (
    <>
      <Section title="General">
        <Field label="Name" name="name" required defaultValue={agent?.name} />
        <Field
          label="Description"
          hint="A leader reads this when it chooses who does a task."
          name="description"
          defaultValue={agent?.description}
        />
        <TextArea label="Instructions" name="system" rows={5} defaultValue={agent?.system} />
        <div className="side-by-side">
          <Field
            label="Model"
            hint="As provider/id."
            name="model"
            placeholder={server.model ?? ""}
            defaultValue={agent?.model}
          />
          <BudgetField usd={agent?.budget.usd} />
        </div>
      </Section>
      <Multiagent agent={agent} />
      <Permissions agent={agent} />
      <Section title="Extensions" about="Secrets, skills and outside tools.">
        <Choices
          label="Vaults"
          hint={vaults.length ? "Granted to its sessions by default." : "This key has no vault to choose."}
          type="checkbox"
          name="vault_ids"
          chosen={agent?.vault_ids ?? []}
          options={vaults.map(({ id, name }) => [id, name])}
        />
        <details>
          <summary>Skills, MCP servers and hooks</summary>
          <div className="stack">
            <Json
              label="Skills"
              name="skills"
              value={agent?.skills}
              example={[{ name: "release", description: "…", body: "…" }]}
            />
            <Json
              label="MCP servers"
              name="mcp_servers"
              value={agent?.mcp_servers}
              example={{ docs: { type: "http", url: "https://…" } }}
            />
            <Json
              label="Hooks"
              name="hooks"
              value={agent?.hooks}
              example={[{ event: "TaskCompleted", command: "npm test" }]}
            />
            <HostOnly kept={agent?.base_url}>
              <Field
                label="Model endpoint"
                hint="The base URL of a compatible API."
                name="base_url"
                defaultValue={agent?.base_url}
              />
            </HostOnly>
          </div>
        </details>
      </Section>
    </>
  );
}

function Multiagent({ agent }: { agent?: Agent }): ReactNode {
  const others = useAll<Agent>("/agents").data?.filter(({ id }) => id !== agent?.id) ?? [];
  const { team, max_concurrent_threads: size, agents = [], plan_approval, isolation } = agent?.multiagent ?? {};
  const roster = others.map(({ id, name, version }) => {
    const pinned = agents.find((member) => member.id === id)?.version ?? version;
    return [
      id,
      name,
      pinned === version
        ? ""
        : `Pinned to version ${pinned}. Take it off, save, and add it again for version ${version}.`,
    ];
  });
  return (
    <Section title="Multiagent" about="How it shares work. A session can choose another mode and size.">
      <TeamModeField name="multiagent.team.mode" mode={team?.mode ?? "auto"} />
      <div className="side-by-side">
        <TeamSizeField name="multiagent.max_concurrent_threads" size={size} />
        <Field
          label="Teammate model"
          name="teammate_model"
          placeholder="The leader's"
          defaultValue={agent?.teammate_model}
        />
        <Select
          label="Plans are approved by"
          name="multiagent.plan_approval"
          defaultValue={plan_approval}
          options={[
            ["leader", "The leader"],
            ["user", "A person"],
          ]}
        />
        <Select
          label="Teammates work in"
          name="multiagent.isolation"
          defaultValue={isolation}
          options={[
            ["none", "One shared folder"],
            ["worktree", "A worktree for each task"],
          ]}
        />
      </div>
      <Choices
        label="Roster"
        hint="Other agents that it can take as teammates or delegate to. Its own copies need no entry."
        type="checkbox"
        name="multiagent.agents"
        chosen={agents.map(({ id }) => id)}
        options={roster}
      />
    </Section>
  );
}

function Permissions({ agent }: { agent?: Agent }): ReactNode {
  const [everyTool, setEveryTool] = useState(!agent?.tools);
  const { mode = "default", allow, ask, deny, directories } = agent?.permissions ?? {};
  const modes = [
    ["default", "Work freely inside the workspace"],
    ["ask", "Ask before each change"],
    ["plan", "Read only"],
    ...(useRole("admin") || mode === "bypassPermissions" ? [["bypassPermissions", "Never ask"]] : []),
  ];
  return (
    <Section title="Tools and permissions" about="One rule a line, such as read or bash(npm test*).">
      <Select label="Permission mode" name="permissions.mode" defaultValue={mode} options={modes} />
      <Check
        label="Every tool"
        name="every_tool"
        checked={everyTool}
        onChange={({ target }) => setEveryTool(target.checked)}
      />
      {!everyTool && <Lines label="Tools" name="tools" lines={agent?.tools ?? []} />}
      <div className="side-by-side">
        <Lines label="Tools left out" name="disallowed_tools" lines={agent?.disallowed_tools} />
        <Lines label="Deny" name="permissions.deny" lines={deny} />
        <Lines label="Ask first" name="permissions.ask" lines={ask} />
        <Lines label="Allow" name="permissions.allow" lines={allow} />
      </div>
      <HostOnly kept={directories?.length}>
        <Lines label="Folders outside the workspace" name="permissions.directories" lines={directories} />
      </HostOnly>
    </Section>
  );
}

/** Only an Admin can set it. Others see it where it is set. */
function HostOnly({ kept, children }: { kept: unknown; children: ReactNode }): ReactNode {
  return (useRole("admin") || Boolean(kept)) && children;
}

function Lines({ lines, ...field }: { label: string; name: string; lines?: string[] }): ReactNode {
  return <TextArea {...field} className="mono" rows={2} spellCheck={false} defaultValue={lines?.join("\n")} />;
}

function Json({
  value = {},
  example,
  ...field
}: {
  label: string;
  name: string;
  value?: object;
  example: object;
}): ReactNode {
  const text = Object.keys(value).length ? JSON.stringify(value, null, 2) : "";
  return (
    <TextArea
      {...field}
      className="mono"
      spellCheck={false}
      placeholder={JSON.stringify(example)}
      defaultValue={text}
    />
  );
}
