import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import type { Key, NewKey } from "../api/shapes.ts";
import { useMe } from "../shell/me.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Choices, Field } from "../ui/fields.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { capitalised } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Ago } from "../ui/time.tsx";
import { toast } from "../ui/toasts.tsx";

const ROLES = [
  ["user", "User", "Reads sessions, boards and deliverables."],
  ["developer", "Developer", "Also makes agents and environments, and launches and steers sessions."],
  ["admin", "Admin", "Also manages keys and vaults, and allows what reaches the server's machine."],
];

export function KeysPage(): ReactNode {
  const keys = useAll<Key>("/keys");
  const [made, setMade] = useState<NewKey>();
  async function create(values: FormValues): Promise<void> {
    setMade(
      await api<NewKey>("/keys", { method: "POST", body: { name: values.text("name"), role: values.text("role") } }),
    );
  }
  const actions = (
    <DialogButton
      label={
        <>
          <Plus />
          New key
        </>
      }
      className="primary"
      title="New key"
      action="Create key"
      onSubmit={create}
    >
      <Field label="Name" hint="Who or what will use it." name="name" required />
      <Choices label="Role" type="radio" name="role" chosen={["developer"]} options={ROLES} />
    </DialogButton>
  );
  return (
    <Page title="Keys" about="A key signs in to the console and calls the API, with one role." actions={actions}>
      {made && <MadeKey made={made} onDone={() => setMade(undefined)} />}
      <Loaded query={keys}>
        {(rows) => (
          <Table
            label="Keys"
            rows={rows}
            keyOf={({ id }) => id}
            columns={[
              {
                title: "Name",
                className: "main",
                cell: ({ name, prefix }) => (
                  <>
                    <b className="clipped">{name}</b>
                    <small className="clipped mono">{prefix}…</small>
                  </>
                ),
              },
              { title: "Role", cell: ({ role }) => capitalised(role) },
              {
                title: "Expires",
                className: "extra",
                cell: ({ expires_at: at }) => (at ? new Date(at).toLocaleDateString() : "Never"),
              },
              { title: "Created", className: "number extra", cell: (key) => <Ago time={key.created_at} /> },
              { title: "", className: "number", cell: (key) => <Revoke apiKey={key} /> },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}

function MadeKey({ made, onDone }: { made: NewKey; onDone(): void }): ReactNode {
  // Browsers give no clipboard to a page that came over plain HTTP from another machine.
  const copy = (): Promise<void> => navigator.clipboard.writeText(made.key).then(() => toast("Copied."));
  return (
    <section className="card padded highlighted good stack tight" aria-label="The new key">
      <Field
        label={`Key for ${made.name}`}
        hint="Copy it now. It is never shown again."
        className="mono"
        readOnly
        value={made.key}
        onFocus={({ target }) => target.select()}
      />
      <div className="actions">
        {isSecureContext && (
          <button type="button" className="button primary" onClick={copy}>
            Copy
          </button>
        )}
        <button type="button" className="button" onClick={onDone}>
          Done
        </button>
      </div>
    </section>
  );
}

function Revoke({ apiKey }: { apiKey: Key }): ReactNode {
  const own = useMe().id === apiKey.id;
  if (apiKey.revoked_at) return <span className="badge neutral">Revoked</span>;
  return (
    <DialogButton
      label="Revoke"
      className="quiet"
      title={`Revoke ${apiKey.name}?`}
      action="Revoke key"
      danger
      onSubmit={() => api(`/keys/${apiKey.id}`, { method: "DELETE" })}
    >
      <p>It stops working at once, for good.{own && " You are signed in with it."}</p>
    </DialogButton>
  );
}
