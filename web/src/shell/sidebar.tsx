import { Bot, Box, KeyRound, Layers, LockKeyhole, LogOut, type LucideIcon, Monitor, Moon, Sun } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/client.ts";
import { storedKey, storedTheme } from "../api/stored.ts";
import { useSessions } from "../sessions/use-sessions.ts";
import { capitalised } from "../ui/format.ts";
import { useMe, useRole } from "./me.ts";

export function Sidebar(): ReactNode {
  const me = useMe();
  const develops = useRole("developer");
  const administers = useRole("admin");
  const waiting = useSessions("awaiting_human").data?.length;
  return (
    <header className="sidebar">
      <Link href="/sessions" className="brand">
        <img src="/icon.svg" alt="" />
        Teamloom
      </Link>
      <nav aria-label="Main">
        <Place href="/sessions" icon={Layers}>
          Sessions
          {Boolean(waiting) && (
            <span className="count attention">
              {waiting}
              <span className="unseen"> waiting for approval</span>
            </span>
          )}
        </Place>
        <Place href="/agents" icon={Bot}>
          Agents
        </Place>
        <Place href="/environments" icon={Box}>
          Environments
        </Place>
        {develops && (
          <Place href="/vaults" icon={LockKeyhole}>
            Vaults
          </Place>
        )}
        {administers && (
          <Place href="/keys" icon={KeyRound}>
            Keys
          </Place>
        )}
      </nav>
      <div className="account">
        <p>
          <b className="clipped">{me.name}</b>
          <small>{capitalised(me.role)}</small>
        </p>
        <ThemeButton />
        <button type="button" className="icon-button" aria-label="Sign out" title="Sign out" onClick={signOut}>
          <LogOut />
        </button>
      </div>
    </header>
  );
}

function Place({ href, icon: Icon, children }: { href: string; icon: LucideIcon; children: ReactNode }): ReactNode {
  const [location] = useLocation();
  return (
    <Link href={href} aria-current={location.startsWith(href) ? "page" : undefined}>
      <Icon />
      {children}
    </Link>
  );
}

function ThemeButton(): ReactNode {
  const theme = storedTheme.use();
  const [Icon, next] = theme === "dark" ? [Moon, "light"] : theme === "light" ? [Sun, null] : [Monitor, "dark"];
  const label = `Theme: ${theme ?? "system"}`;
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={label}
      title={label}
      onClick={() => storedTheme.set(next)}
    >
      <Icon />
    </button>
  );
}

/** The browser forgets the key even when the server cannot be told. */
async function signOut(): Promise<void> {
  await Promise.allSettled([api("/sign-out", { method: "POST", signal: AbortSignal.timeout(3000) })]);
  storedKey.set(null);
}
