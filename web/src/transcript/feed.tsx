import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowDown, MessagesSquare } from "lucide-react";
import {
  type ReactNode,
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { useTeam } from "../session/team.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Entry, entriesOf } from "./entries.ts";
import { isShown } from "./event-row.tsx";
import { Row } from "./row.tsx";
import { type Draft, useEvents } from "./use-events.ts";

/** Within this many pixels of the end, the reader is following it. */
const NEAR_END = 60;
/** Within this many rows of the top, the page before is fetched. */
const NEAR_TOP = 20;

/** One member's conversation, or with no member the team's board changes and mail. */
export function Feed({ path, member }: { path: string; member: string | null }): ReactNode {
  const feed = useEvents(path, member ? { member } : { filter: "team" });
  const entries = useMemo(
    () => feed.events && entriesOf(feed.events, (event) => isShown(event, !member)),
    [feed.events, member],
  );
  const working = useTeam().members.get(member ?? "")?.state === "running";
  const draft = working ? (feed.drafts[member ?? ""] ?? { text: "" }) : undefined;
  return (
    <Loaded query={{ data: entries, error: feed.error ?? null, refetch: () => location.reload() }}>
      {(loaded) =>
        loaded.length || feed.earlier || draft ? (
          <Rows entries={loaded} draft={draft} earlier={feed.error ? null : feed.earlier} onTop={feed.loadEarlier} />
        ) : (
          <Empty icon={MessagesSquare} title="Nothing here yet">
            It appears as it happens.
          </Empty>
        )
      }
    </Loaded>
  );
}

interface RowsProps {
  entries: Entry[];
  draft?: Draft;
  earlier?: string | null;
  onTop(): void;
}

/** Draws only the rows in view. The last row is the reply that is being written. */
function Rows({ entries, draft, earlier, onTop }: RowsProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  const list = useVirtualizer({
    count: entries.length + 1,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => entries[index]?.key ?? "draft", [entries]),
    estimateSize: () => 48,
    overscan: 8,
    paddingStart: 12,
    anchorTo: "end",
    scrollEndThreshold: NEAR_END,
  });
  const rows = list.getVirtualItems();
  const height = list.getTotalSize();

  const [following, setFollowing] = useState(true);
  const lastTop = useRef(0);
  useLayoutEffect(() => {
    if (following) scroller.current?.scrollTo({ top: height });
  });
  /** Only a move upwards lets go of the end: rows that grow also leave the reader short of it. */
  function onScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    if (scrollHeight - scrollTop - clientHeight < 2) setFollowing(true);
    else if (scrollTop < lastTop.current) setFollowing(false);
    lastTop.current = scrollTop;
  }

  const loadEarlier = useEffectEvent(onTop);
  const nearTop = entries.length < NEAR_TOP || (!following && (rows[0]?.index ?? 0) < NEAR_TOP);
  useEffect(() => {
    if (nearTop && earlier) loadEarlier();
  }, [nearTop, earlier]);

  function toggle(key: string): void {
    setFollowing(false);
    setToggled({ ...toggled, [key]: !toggled[key] });
  }

  return (
    <div className="feed">
      <div
        ref={scroller}
        role="log"
        aria-live="off"
        aria-label="Events"
        tabIndex={0}
        onScroll={(event) => onScroll(event.currentTarget)}
      >
        <div style={{ height }}>
          {rows.map(({ key, index, start }) => {
            const entry = entries[index];
            return (
              <div
                key={key}
                ref={list.measureElement}
                data-index={index}
                className="row"
                style={{ translate: `0 ${start}px` }}
              >
                {entry ? (
                  <Row entry={entry} toggled={Boolean(toggled[entry.key])} onToggle={() => toggle(entry.key)} />
                ) : (
                  draft && <Writing {...draft} />
                )}
              </div>
            );
          })}
        </div>
      </div>
      {!following && !list.isAtEnd() && (
        <button type="button" className="button" onClick={() => setFollowing(true)}>
          <ArrowDown />
          Latest
        </button>
      )}
    </div>
  );
}

function Writing({ text, retry }: Draft): ReactNode {
  return (
    <div className="stack tight">
      {text && <Markdown text={text} />}
      <small className={`doing ${retry ? "attention" : "active"}`}>
        {retry ? `Trying again: ${retry}` : "Working"}
      </small>
    </div>
  );
}
