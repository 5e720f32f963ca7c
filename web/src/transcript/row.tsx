import { Brain } from "lucide-react";
import type { ReactNode } from "react";
import { Markdown } from "../ui/markdown.tsx";
import { Time } from "../ui/time.tsx";
import type { Entry } from "./entries.ts";
import { EventRow } from "./event-row.tsx";
import { Fold, type Toggle } from "./fold.tsx";
import { ToolRow } from "./tool-row.tsx";

export function Row({ entry, ...toggle }: { entry: Entry } & Toggle): ReactNode {
  return (
    <>
      <div className="stack tight">
        {entry.kind === "text" && <Markdown text={entry.text} />}
        {entry.kind === "reasoning" && (
          <Fold icon={Brain} title="Thought" subject={entry.text} {...toggle}>
            <Markdown text={entry.text} />
          </Fold>
        )}
        {entry.kind === "call" && <ToolRow call={entry.call} result={entry.result} {...toggle} />}
        {entry.kind === "event" && <EventRow event={entry.event} {...toggle} />}
      </div>
      <Time time={entry.at} />
    </>
  );
}
