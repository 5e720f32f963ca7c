import { LockKeyhole, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client.ts";
import { useAll } from "../api/queries.ts";
import type { Key, Vault } from "../api/shapes.ts";
import { useRole } from "../shell/me.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Choices, Field } from "../ui/fields.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { counted } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { Pairs } from "../ui/pairs.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Ago } from "../ui/time.tsx";

export function VaultsPage(): ReactNode {
  const vaults = useAll<Vault>("/vaults");
  const administers = useRole("admin");
  const create = administers && (
    <DialogButton
      label={
        <>
          <Plus />
          New vault
        </>
      }
      className="primary"
      title="New vault"
      action="Create vault"
      onSubmit={save}
    >
      <VaultFields />
    </DialogButton>
  );
  return (
    <Page
      title="Vaults"
      about="Secrets that sessions get as variables. Nobody can read one back here."
      actions={create}
    >
      <Loaded query={vaults}>
        {(rows) =>
          rows.length ? (
            <Table
              label="Vaults"
              rows={rows}
              keyOf={({ id }) => id}
              columns={[
                {
                  title: "Name",
                  className: "main",
                  cell: (vault) => (
                    <>
                      <b className="clipped">{vault.name}</b>
                      <small className="clipped mono">{vault.secret_names.join(", ") || "No secrets"}</small>
                    </>
                  ),
                },
                {
                  title: "Granted to",
                  className: "extra",
                  cell: ({ key_ids }) => (key_ids.length ? `Admins and ${counted(key_ids.length, "key")}` : "Admins"),
                },
                { title: "Updated", className: "number extra", cell: (vault) => <Ago time={vault.updated_at} /> },
                ...(administers ? [{ title: "", cell: (vault: Vault) => <VaultActions vault={vault} /> }] : []),
              ]}
            />
          ) : (
            <Empty icon={LockKeyhole} title="No vaults yet">
              An Admin makes a vault, and chooses the keys that may use it.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function VaultActions({ vault }: { vault: Vault }): ReactNode {
  return (
    <div className="actions">
      <DialogButton
        label="Edit"
        className="quiet"
        title={`Edit ${vault.name}`}
        action="Save changes"
        onSubmit={(values) => save(values, vault)}
      >
        <VaultFields vault={vault} />
      </DialogButton>
      <DialogButton
        label="Delete"
        className="quiet"
        title={`Delete ${vault.name}?`}
        action="Delete vault"
        danger
        onSubmit={() => api(`/vaults/${vault.id}`, { method: "DELETE" })}
      >
        <p>Its secrets are erased, and cannot be brought back.</p>
      </DialogButton>
    </div>
  );
}

function VaultFields({ vault }: { vault?: Vault }): ReactNode {
  const keys = useAll<Key>("/keys").data?.filter((key) => key.role === "developer" && !key.revoked_at) ?? [];
  return (
    <>
      <Field label="Name" name="name" required defaultValue={vault?.name} />
      <fieldset className="field">
        <legend>Secrets</legend>
        <Pairs
          name="secrets"
          noun="secret"
          secret
          initial={vault?.secret_names.map((name) => [name, ""]) ?? [["", ""]]}
        />
      </fieldset>
      <Choices
        label="Developer keys that may use it"
        hint="Admins always may."
        type="checkbox"
        name="key_ids"
        chosen={vault?.key_ids ?? []}
        options={keys.map(({ id, name }) => [id, name])}
      />
    </>
  );
}

function save(values: FormValues, vault?: Vault): Promise<Vault> {
  const pairs = values.pairs("secrets");
  const removed = vault?.secret_names.filter((name) => !pairs.some(([kept]) => kept === name)) ?? [];
  const secrets = Object.fromEntries([...removed.map((name) => [name, null]), ...pairs.filter(([, value]) => value)]);
  const body = { name: values.text("name"), key_ids: values.all("key_ids"), secrets };
  return vault ? api(`/vaults/${vault.id}`, { method: "PATCH", body }) : api("/vaults", { method: "POST", body });
}
