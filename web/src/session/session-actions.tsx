import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { api } from "../api/client.ts";
import type { Budget, Session } from "../api/shapes.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Field } from "../ui/fields.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { costOf } from "../ui/format.ts";
import { command } from "./use-command.ts";

const LIMIT_LABELS: Record<keyof Budget, string> = {
  usd: "Budget in US dollars",
  calls: "Model calls",
  calls_per_assignment: "Model calls for one task",
  tokens: "Tokens",
};

export function SessionActions({ session }: { session: Session }): ReactNode {
  const [, navigate] = useLocation();
  const path = `/sessions/${session.id}`;
  const is = (...statuses: Session["status"][]): boolean => statuses.includes(session.status);
  const limits = Object.entries(session.budget) as [keyof Budget, number][];
  const resume = (values: FormValues): Promise<void> =>
    command(`${path}/resume`, {
      budget: Object.fromEntries(limits.map(([name]) => [name, values.number(`budget.${name}`)])),
    });
  return (
    <>
      {is("paused", "incomplete", "failed", "cancelled") && (
        <DialogButton
          label={
            <>
              <Play />
              Resume
            </>
          }
          className="primary"
          title="Resume this session?"
          action="Resume session"
          onSubmit={resume}
        >
          <p>
            It goes on from where it stopped. Cost so far: {costOf(session.usage)}. If it reached a limit, raise that
            one.
          </p>
          {limits.map(([name, value]) => (
            <Field
              key={name}
              label={LIMIT_LABELS[name]}
              name={`budget.${name}`}
              type="number"
              min={0}
              step="any"
              required
              defaultValue={value}
            />
          ))}
        </DialogButton>
      )}
      {is("queued", "running", "awaiting_human", "paused") ? (
        <DialogButton
          key="cancel"
          label="Cancel"
          title="Cancel this session?"
          action="Cancel session"
          danger
          onSubmit={() => command(`${path}/cancel`)}
        >
          <p>Every member stops now. The board, the transcripts and the files are kept.</p>
        </DialogButton>
      ) : (
        <DialogButton
          key="delete"
          label="Delete"
          title="Delete this session?"
          action="Delete session"
          danger
          onSubmit={() => api(path, { method: "DELETE" }).then(() => navigate("/sessions"))}
        >
          <p>
            Its board and transcripts are erased, with any workspace that the server made for it. Download its
            deliverables first.
          </p>
        </DialogButton>
      )}
    </>
  );
}
