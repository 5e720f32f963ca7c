import { Bot, Box } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import type { Agent, Environment, SessionAccepted, SessionInput, Vault } from "../api/shapes.ts";
import { useRole } from "../shell/me.ts";
import { useParameter } from "../ui/address.ts";
import { Choices, Field, Select, TextArea } from "../ui/fields.tsx";
import { Form, Section } from "../ui/form.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { BudgetField, type TEAM_MODES, TeamModeField, TeamSizeField } from "./team-fields.tsx";

export function LaunchPage(): ReactNode {
  const agents = useAll<Agent>("/agents");
  const environments = useAll<Environment>("/environments");
  const vaults = useAll<Vault>("/vaults");
  const administers = useRole("admin");
  const usable = (one: Agent | Environment): boolean =>
    administers || !one.host_fields.length || one.open_to_developers;
  return (
    <Page title="Launch session" parent="sessions" layout="form">
      <Loaded query={agents}>
        {(agents) => (
          <Loaded query={environments}>
            {(environments) => (
              <Loaded query={vaults}>
                {(vaults) => (
                  <Launch agents={agents.filter(usable)} environments={environments.filter(usable)} vaults={vaults} />
                )}
              </Loaded>
            )}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}

function Launch({
  agents,
  environments,
  vaults,
}: {
  agents: Agent[];
  environments: Environment[];
  vaults: Vault[];
}): ReactNode {
  const [, navigate] = useLocation();
  const [agentId, setAgentId] = useState(useParameter("agent")[0]);
  const agent = agents.find(({ id }) => id === agentId) ?? agents[0];
  const attempt = useRef({ sent: "", key: "" });

  /** Sending the same again, after an answer that got lost, starts no second session. */
  async function launch(values: FormValues): Promise<void> {
    const body = await inputOf(values);
    const sent = JSON.stringify(body);
    if (sent !== attempt.current.sent)
      attempt.current = { sent, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    const headers = { "idempotency-key": attempt.current.key };
    const accepted = await api<SessionAccepted>("/sessions", { method: "POST", body, headers });
    navigate(`/sessions/${accepted.session_id}`);
  }

  if (!agent || !environments.length) {
    const noun = agent ? "environment" : "agent";
    return (
      <Empty
        icon={agent ? Box : Bot}
        title={`Create an ${noun} first`}
        action={
          <Link className="button primary" href={`/${noun}s/new`}>
            New {noun}
          </Link>
        }
      >
        A session needs an agent to do the work, and an environment to do it in.
      </Empty>
    );
  }
  return (
    <Form action="Launch session" onSubmit={launch}>
      <Section title="Setup" about="Who does the work, and where.">
        <div className="side-by-side">
          <Select
            label="Agent"
            name="agent_id"
            value={agent.id}
            onChange={({ target }) => setAgentId(target.value)}
            options={agents.map(({ id, name }) => [id, name])}
          />
          <Select label="Environment" name="environment_id" options={environments.map(({ id, name }) => [id, name])} />
        </div>
        {vaults.length + agent.vault_ids.length > 0 && (
          <Choices
            key={agent.id}
            label="Vaults"
            type="checkbox"
            name="vault_ids"
            chosen={agent.vault_ids}
            options={vaults.map(({ id, name }) => [id, name])}
          />
        )}
      </Section>
      <Section
        title="Task"
        about="For a team, name the separate pieces, where each one writes, and how results are judged."
      >
        <TextArea
          label="Opening message"
          name="message"
          rows={6}
          required
          placeholder="Compare three ways to cache the catalog API, and recommend one."
        />
        <Field
          label="Files"
          hint="Copied into the workspace before the session starts."
          name="files"
          type="file"
          multiple
        />
      </Section>
      <Section key={agent.id} title="Team" about="Every teammate makes its own model calls.">
        <TeamModeField name="team.mode" mode={agent.multiagent.team.mode} />
        <div className="side-by-side">
          <TeamSizeField name="team.size" size={agent.multiagent.max_concurrent_threads} />
          <BudgetField usd={agent.budget.usd} />
        </div>
      </Section>
    </Form>
  );
}

async function inputOf(values: FormValues): Promise<SessionInput> {
  return {
    agent_id: values.text("agent_id"),
    environment_id: values.text("environment_id"),
    message: values.raw("message"),
    team: { mode: values.text("team.mode") as keyof typeof TEAM_MODES, size: values.number("team.size") },
    budget: { usd: values.number("budget.usd") },
    vault_ids: values.all("vault_ids"),
    files: await Promise.all(
      values
        .files("files")
        .map(async (file) => ({ path: file.name, encoding: "base64" as const, content: await base64Of(file) })),
    ),
  };
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}
