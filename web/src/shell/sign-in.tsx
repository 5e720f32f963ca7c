import { type ReactNode, useEffect, useState } from "react";
import { api } from "../api/client.ts";
import type { NewKey } from "../api/shapes.ts";
import { storedKey } from "../api/stored.ts";
import { Field } from "../ui/fields.tsx";
import { Form } from "../ui/form.tsx";
import { Callout } from "../ui/states.tsx";

export function SignIn({ problem }: { problem?: string }): ReactNode {
  return (
    <main className="sign-in">
      <title>Sign in · Teamloom</title>
      <div className="card">
        <img src="/icon.svg" alt="" />
        <h1>Sign in to Teamloom</h1>
        {problem && <Callout tone="bad">{problem}</Callout>}
        <Form action="Sign in" onSubmit={(values) => signIn(values.text("key"))}>
          <Field
            label="API key"
            name="key"
            type="password"
            required
            pattern="\s*[!-~]+\s*"
            autoComplete="current-password"
            autoFocus
          />
        </Form>
      </div>
      <p>
        No key? Open the one-time link that <code>teamloom serve</code> prints, or ask an Admin for one.
      </p>
    </main>
  );
}

async function signIn(key: string): Promise<void> {
  await api("/me", { key });
  storedKey.set(key);
}

/** Trades the code of a one-time link, on any page, for a key. The code is in the fragment, which no log sees. */
export function useSignInLink(): { pending: boolean; problem?: string } {
  const [link, setLink] = useState<{ pending: boolean; problem?: string }>({ pending: Boolean(codeInAddress()) });
  useEffect(() => {
    function redeem(): void {
      const code = codeInAddress();
      if (!code) return;
      history.replaceState(null, "", location.pathname + location.search);
      api<NewKey>("/sign-in", { method: "POST", key: code }).then(
        ({ key }) => {
          storedKey.set(key);
          setLink({ pending: false });
        },
        (error: Error) => setLink({ pending: false, problem: error.message }),
      );
    }
    redeem();
    addEventListener("hashchange", redeem);
    return () => removeEventListener("hashchange", redeem);
  }, []);
  return link;
}

function codeInAddress(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get("code");
}
