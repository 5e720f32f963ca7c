import { Hand } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useAll } from "../api/queries.ts";
import type { AnswerInput, Approval, Session } from "../api/shapes.ts";
import { useRole } from "../shell/me.ts";
import { Code, Scroller } from "../ui/code.tsx";
import { DialogButton } from "../ui/dialog.tsx";
import { TextArea } from "../ui/fields.tsx";
import { revealed } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Callout } from "../ui/states.tsx";
import { ProposedChange } from "./proposed-change.tsx";
import { useTeam } from "./team.tsx";
import { command, useCommand } from "./use-command.ts";

/** A request takes the place of the one before it, so the second click of a double click must not allow it unread. */
const READING_MS = 400;

/** What the team is waiting to be told, oldest first and one at a time. */
export function Approvals({ session }: { session: Session }): ReactNode {
  const pending = useAll<Approval>(`${useTeam().path}/approvals?status=pending`).data ?? [];
  const [approval] = pending;
  return (
    <div className="approvals" aria-live="polite">
      {approval && (
        <section key={approval.id} className="card padded highlighted attention stack tight" aria-label="Approval">
          <h2 className="with-icon">
            <Hand className="toned" />
            {approval.name} {approval.plan ? "asks you to review its plan" : "needs approval to"}
            {pending.length > 1 && <small>1 of {pending.length}</small>}
          </h2>
          {approval.plan ? (
            <Scroller className="plan">
              <Markdown text={approval.plan} />
            </Scroller>
          ) : (
            <>
              <Code text={revealed(approval.what)} />
              <ProposedChange approval={approval} />
            </>
          )}
          {session.can_steer ? <Answers approval={approval} /> : <p className="hint">This key cannot answer.</p>}
        </section>
      )}
    </div>
  );
}

function Answers({ approval }: { approval: Approval }): ReactNode {
  const path = `${useTeam().path}/approvals/${approval.id}`;
  const answer = useCommand<AnswerInput>(path);
  const mayAllow = useRole(approval.required_role);
  const [read, setRead] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setRead(true), READING_MS);
    return () => clearTimeout(timer);
  }, []);
  const disabled = !read || answer.isPending || answer.isSuccess;
  const refusal = approval.plan ? "Request changes" : "Deny";
  const always = mayAllow && approval.rules.length > 0;
  return (
    <>
      <div className="actions">
        {mayAllow && (
          <button
            type="button"
            className="button primary"
            disabled={disabled}
            onClick={() => answer.mutate({ allow: true })}
          >
            {approval.plan ? "Approve plan" : "Allow once"}
          </button>
        )}
        {always && (
          <button
            type="button"
            className="button"
            disabled={disabled}
            onClick={() => answer.mutate({ allow: true, scope: "run" })}
          >
            Allow for this session
          </button>
        )}
        <DialogButton
          label={refusal}
          title={`Answer ${approval.name}`}
          action={refusal}
          onSubmit={(values) => command(path, { allow: false, reason: values.optional("reason") })}
        >
          <TextArea label="Reason" hint="Optional. Say what it should do instead." name="reason" />
        </DialogButton>
        {always && (
          <p className="hint">
            Allowing for this session adds the rule <code>{revealed(approval.rules.join(", "))}</code>
          </p>
        )}
        {!mayAllow && <p className="hint">Only an Admin can allow this, because it reaches outside the workspace.</p>}
      </div>
      {answer.error && <Callout tone="bad">{answer.error.message}</Callout>}
    </>
  );
}
