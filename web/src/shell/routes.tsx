import { Compass } from "lucide-react";
import type { ReactNode } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { AgentPage, AgentsPage } from "../resources/agents.tsx";
import { EnvironmentPage, EnvironmentsPage } from "../resources/environments.tsx";
import { KeysPage } from "../resources/keys.tsx";
import { VaultsPage } from "../resources/vaults.tsx";
import { SessionPage } from "../session/session-page.tsx";
import { LaunchPage } from "../sessions/launch-page.tsx";
import { SessionsPage } from "../sessions/sessions-page.tsx";
import { Boundary } from "../ui/boundary.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { useRole } from "./me.ts";

export function Routes(): ReactNode {
  const [location] = useLocation();
  const develops = useRole("developer");
  const administers = useRole("admin");
  return (
    <Boundary resetBy={location} fallback={<Nowhere title="This page could not be shown" />}>
      <Switch>
        <Route path={/^\/(sign-in)?$/}>
          <Redirect to="/sessions" replace />
        </Route>
        <Route path="/sessions" component={SessionsPage} />
        <Route path="/sessions/new">{develops ? <LaunchPage /> : <Nowhere />}</Route>
        <Route path="/sessions/:id/:tab?">
          {({ id, tab }) => <SessionPage key={id} id={encodeURIComponent(id)} tab={tab} />}
        </Route>
        <Route path="/agents" component={AgentsPage} />
        <Route path="/agents/:id/:tab?">
          {({ id, tab }) => <AgentPage key={id} id={encodeURIComponent(id)} tab={tab} />}
        </Route>
        <Route path="/environments" component={EnvironmentsPage} />
        <Route path="/environments/:id/:tab?">
          {({ id, tab }) => <EnvironmentPage key={id} id={encodeURIComponent(id)} tab={tab} />}
        </Route>
        {develops && <Route path="/vaults" component={VaultsPage} />}
        {administers && <Route path="/keys" component={KeysPage} />}
        <Route>
          <Nowhere />
        </Route>
      </Switch>
    </Boundary>
  );
}

function Nowhere({ title = "Page not found" }: { title?: string }): ReactNode {
  return (
    <Page title={title}>
      <Empty
        icon={Compass}
        title="There is nothing to show here"
        action={
          <Link className="button" href="/sessions">
            Go to Sessions
          </Link>
        }
      >
        The address may be wrong, or the page may need a key with a higher role.
      </Empty>
    </Page>
  );
}
