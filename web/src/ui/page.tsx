import type { ReactNode } from "react";
import { Link } from "wouter";
import { capitalised } from "./format.ts";

interface PageProps {
  title: string;
  /** The list that it belongs to, such as `sessions`. */
  parent?: string;
  about?: ReactNode;
  actions?: ReactNode;
  tabs?: ReactNode;
  /** `filled` takes the window's height and leaves scrolling to its content. */
  layout?: "list" | "form" | "wide" | "filled";
  children: ReactNode;
}

export function Page({ title, parent, about, actions, tabs, layout = "list", children }: PageProps): ReactNode {
  return (
    <div className={`page page-${layout}`}>
      <title>{`${title} · Teamloom`}</title>
      <div className="page-head">
        <h1>
          {parent && <Link href={`/${parent}`}>{capitalised(parent)}</Link>}
          <span title={title}>{title}</span>
        </h1>
        {actions && <div className="actions">{actions}</div>}
        {about && <div className="about">{about}</div>}
      </div>
      {tabs}
      {children}
    </div>
  );
}

interface TabsProps {
  label: string;
  look?: "tabs" | "segments";
  current: string | null;
  /** A value and its label. */
  choices: [string | null, ReactNode][];
  hrefOf(value: string | null): string;
}

/** Choices that are links, so that each has an address. */
export function Tabs({ label, look = "tabs", current, choices, hrefOf }: TabsProps): ReactNode {
  return (
    <nav className={look} aria-label={label}>
      {choices.map(([value, text]) => (
        <Link key={value} href={hrefOf(value)} aria-current={value === current ? "page" : undefined}>
          {text}
        </Link>
      ))}
    </nav>
  );
}
