import { type LucideIcon, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../api/client.ts";
import { queries, useAll, useOne } from "../api/queries.ts";
import type { Agent, Environment } from "../api/shapes.ts";
import { useRole } from "../shell/me.ts";
import { DialogButton } from "../ui/dialog.tsx";
import { Check } from "../ui/fields.tsx";
import { Form, Section } from "../ui/form.tsx";
import type { FormValues } from "../ui/form-values.ts";
import { capitalised } from "../ui/format.ts";
import { Page, Tabs } from "../ui/page.tsx";
import { Callout, Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Ago } from "../ui/time.tsx";
import { toast } from "../ui/toasts.tsx";
import { Versions } from "./versions.tsx";

/** Agents and environments are both versioned definitions, and share their list and their page. */
export interface Kind<Item> {
  noun: string;
  about: string;
  icon: LucideIcon;
  facts: Record<string, (item: Item) => ReactNode>;
  Fields(props: { item?: Item }): ReactNode;
  /** Gives what to save, from the form and from what it does not show. */
  read(values: FormValues, item?: Item): object;
}

type Definition = Agent | Environment;

export function DefinitionList<Item extends Definition>({ kind }: { kind: Kind<Item> }): ReactNode {
  const plural = `${kind.noun}s`;
  const items = useAll<Item>(`/${plural}`);
  const create = useRole("developer") && (
    <Link className="button primary" href={`/${plural}/new`}>
      <Plus />
      New {kind.noun}
    </Link>
  );
  const name = (item: Item): ReactNode => (
    <>
      <Link className="row-link clipped" href={`/${plural}/${item.id}`}>
        {item.name}
      </Link>
      <small className="clipped">{item.description}</small>
    </>
  );
  return (
    <Page title={capitalised(plural)} about={kind.about} actions={create}>
      <Loaded query={items}>
        {(rows) =>
          rows.length ? (
            <Table
              label={capitalised(plural)}
              rows={rows}
              keyOf={({ id }) => id}
              columns={[
                { title: "Name", className: "main", cell: name },
                ...Object.entries(kind.facts).map(([title, cell]) => ({ title, cell, className: "extra" })),
                { title: "Updated", className: "number", cell: (item) => <Ago time={item.updated_at} /> },
              ]}
            />
          ) : (
            <Empty icon={kind.icon} title={`No ${plural} yet`}>
              Every session needs one. A name is enough to start with.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

export function DefinitionPage<Item extends Definition>({
  kind,
  id,
  tab,
}: {
  kind: Kind<Item>;
  id: string;
  tab?: string;
}): ReactNode {
  const [, navigate] = useLocation();
  const parent = `${kind.noun}s`;
  const path = `/${parent}/${id}`;
  const query = useOne<Item>(path, id !== "new");
  const item = query.data;
  const editable = useRole(item?.host_fields.length ? "admin" : "developer");

  if (id === "new")
    return (
      <Page title={`New ${kind.noun}`} parent={parent} layout="form">
        <Editor kind={kind} editable={editable} />
      </Page>
    );

  const remove = editable && item && (
    <DialogButton
      label="Delete"
      title={`Delete ${item.name}?`}
      action={`Delete ${kind.noun}`}
      danger
      onSubmit={() => api(path, { method: "DELETE" }).then(() => navigate(`/${parent}`))}
    >
      <p>No new session can use it. Sessions that have started keep their copy.</p>
    </DialogButton>
  );
  const tabs = (
    <Tabs
      label={capitalised(kind.noun)}
      current={tab ?? null}
      hrefOf={(to) => (to ? `${path}/${to}` : path)}
      choices={[
        [null, "Configuration"],
        ["versions", "Versions"],
      ]}
    />
  );
  return (
    <Page
      title={item?.name ?? capitalised(kind.noun)}
      parent={parent}
      layout="form"
      about={
        item && (
          <>
            Version {item.version} <code>{item.id}</code>
          </>
        )
      }
      actions={remove}
      tabs={tabs}
    >
      {/* The form is filled once, so not from what an earlier visit left in the cache. */}
      <Loaded query={{ ...query, data: query.isFetchedAfterMount ? item : undefined }}>
        {(loaded) =>
          tab === "versions" ? <Versions path={path} /> : <Editor kind={kind} stored={loaded} editable={editable} />
        }
      </Loaded>
    </Page>
  );
}

function Editor<Item extends Definition>({
  kind,
  stored,
  editable,
}: {
  kind: Kind<Item>;
  stored?: Item;
  editable: boolean;
}): ReactNode {
  const [, navigate] = useLocation();
  // The version that the fields were filled from, so that the server refuses to save over someone else's change.
  const [item, setItem] = useState(stored);
  const administers = useRole("admin");

  async function save(values: FormValues): Promise<void> {
    const list = `/${kind.noun}s`;
    const open = administers ? values.checked("open_to_developers") : item?.open_to_developers;
    const body = { version: item?.version, ...kind.read(values, item), open_to_developers: open };
    const saved = await api<Item>(item ? `${list}/${item.id}` : list, { method: item ? "PUT" : "POST", body });
    queries.setQueryData([`${list}/${saved.id}`], saved);
    toast(`Saved ${saved.name} as version ${saved.version}.`);
    if (item) setItem(saved);
    else navigate(`${list}/${saved.id}`, { replace: true });
  }

  return (
    <Form action={item ? "Save changes" : `Create ${kind.noun}`} readOnly={!editable} onSubmit={save}>
      {Boolean(item?.host_fields.length) && (
        <Callout tone="neutral">
          Only an Admin can change this {kind.noun}, because it reaches the server's machine through{" "}
          {item?.host_fields.join(", ")}.
        </Callout>
      )}
      <kind.Fields item={item} />
      {administers && (
        <Section title="Access">
          <Check
            label="Open to Developers"
            hint="They can start and steer sessions with it even if it reaches the server's machine."
            name="open_to_developers"
            defaultChecked={item?.open_to_developers}
          />
        </Section>
      )}
    </Form>
  );
}
