import { type ReactNode, useEffect, useState } from "react";

const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function Ago({ time }: { time: string }): ReactNode {
  const minutes = Math.floor((useNow(30_000) - Date.parse(time)) / 60_000);
  if (minutes < 60) return <Time time={time}>{minutes < 1 ? "just now" : `${minutes} min ago`}</Time>;
  return <Time time={time}>{minutes < 1440 ? `${Math.floor(minutes / 60)} h ago` : day.format(new Date(time))}</Time>;
}

/** By default, the time of day. */
export function Time({ time, children }: { time: string; children?: ReactNode }): ReactNode {
  return (
    <time dateTime={time} title={moment.format(new Date(time))}>
      {children ?? clock.format(new Date(time))}
    </time>
  );
}
