import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api, withQuery } from "../api/client.ts";
import type { Approval, Page, SessionEvent, ToolCall } from "../api/shapes.ts";
import { Diff } from "../ui/diff.tsx";
import { revealed } from "../ui/format.ts";
import { Callout } from "../ui/states.tsx";
import { useTeam } from "./team.tsx";

/** What a request to write a file would put there. */
export function ProposedChange({ approval }: { approval: Approval }): ReactNode {
  const { path } = useTeam();
  const { data: call, error } = useQuery({
    queryKey: ["call of", approval.id],
    queryFn: () => callOf(path, approval),
    staleTime: Number.POSITIVE_INFINITY,
  });
  if (error) return <Callout tone="bad">The call's details could not be read. {error.message}</Callout>;
  if (call?.name !== "edit" && call?.name !== "write") return null;
  const shown = (key: string): string => revealed(String(call.input[key] ?? "").replaceAll("\r\n", "\n"));
  if (call.name === "write") return <Diff before="" after={shown("content")} />;
  return (
    <>
      <Diff before={shown("old_string")} after={shown("new_string")} />
      {call.input.replace_all === true && <p className="hint">It makes this change wherever the old text occurs.</p>}
    </>
  );
}

/** A member that waits for an answer makes no further reply, so the call is in its latest. */
async function callOf(path: string, { id, session_id: member }: Approval): Promise<ToolCall | null> {
  const latest = async (types: string, limit: number): Promise<SessionEvent[]> =>
    (await api<Page<SessionEvent>>(withQuery(`${path}/events`, { member, types, order: "desc", limit }))).data;
  const [[reply], requests] = await Promise.all([latest("model.replied", 1), latest("approval.requested", 100)]);
  const request = requests.find((event) => event.type === "approval.requested" && event.approval === id);
  if (reply?.type !== "model.replied" || request?.type !== "approval.requested") return null;
  return reply.parts.filter((part) => part.type === "call").find((call) => call.id === request.callId) ?? null;
}
