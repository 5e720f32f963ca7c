import { ArrowUp } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import type { Member } from "../api/shapes.ts";
import { hasEnded, useTeam } from "../session/team.tsx";
import { useCommand } from "../session/use-command.ts";
import { Callout } from "../ui/states.tsx";

/** What was typed for each member, which outlasts a look at another tab. */
const unsent = new Map<string, string>();

export function Composer({ member }: { member: Member }): ReactNode {
  const [text, setText] = useState(unsent.get(member.id) ?? "");
  const send = useCommand(`${useTeam().path}/events`);
  const ready = Boolean(text.trim()) && !send.isPending;

  function write(value: string): void {
    unsent.set(member.id, value);
    setText(value);
  }
  function submit(): void {
    if (ready)
      send.mutateAsync({ message: text, to: member.id }).then(
        () => write(""),
        () => {},
      );
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  }

  if (hasEnded(member))
    return (
      <p className="composer hint">
        {member.name} has {member.state}, and takes no more messages.
      </p>
    );
  const label = `Message ${member.name}`;
  return (
    <div className="composer stack tight">
      {send.error && <Callout tone="bad">{send.error.message}</Callout>}
      <div>
        <textarea
          rows={1}
          aria-label={label}
          placeholder={label}
          value={text}
          readOnly={send.isPending}
          onChange={({ target }) => write(target.value)}
          onKeyDown={onKeyDown}
        />
        <button type="button" className="button primary" aria-label="Send" disabled={!ready} onClick={submit}>
          <ArrowUp />
        </button>
      </div>
    </div>
  );
}
