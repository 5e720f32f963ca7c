import { type ReactNode, useEffect, useLayoutEffect } from "react";
import { useLocation } from "wouter";
import { queries, useOne } from "../api/queries.ts";
import type { Me } from "../api/shapes.ts";
import { storedKey, storedTheme } from "../api/stored.ts";
import { Loaded, Loading } from "../ui/states.tsx";
import { Toasts } from "../ui/toasts.tsx";
import { MeContext } from "./me.ts";
import { Routes } from "./routes.tsx";
import { Sidebar } from "./sidebar.tsx";
import { SignIn, useSignInLink } from "./sign-in.tsx";

export function App(): ReactNode {
  const key = storedKey.use();
  const theme = storedTheme.use();
  const link = useSignInLink();
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme ?? "system";
  }, [theme]);

  if (link.pending) return <Loading />;
  return key ? <SignedIn key={key} /> : <SignIn problem={link.problem} />;
}

function SignedIn(): ReactNode {
  const me = useOne<Me>("/me");
  // The next key must see nothing that this one read.
  useEffect(() => () => queries.clear(), []);
  const [path] = useLocation();
  useEffect(() => {
    const main = document.getElementById("main");
    if (path) main?.scrollTo(0, 0);
    // The link that led here may be gone, and the keyboard would start again from the sidebar.
    if (document.activeElement === document.body) main?.focus();
  }, [path]);
  return (
    <Loaded query={me}>
      {(value) => (
        <MeContext value={value}>
          <div className="shell">
            <a className="skip button" href="#main">
              Skip to content
            </a>
            <Sidebar />
            <main id="main" tabIndex={-1}>
              <Routes />
            </main>
            <Toasts />
          </div>
        </MeContext>
      )}
    </Loaded>
  );
}
