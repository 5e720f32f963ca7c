import { Coins } from "lucide-react";
import type { ReactNode } from "react";
import { useOne } from "../api/queries.ts";
import type { Usage, UsageReport } from "../api/shapes.ts";
import { costOf, dollars, short } from "../ui/format.ts";
import { Callout, Empty, Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { useMore } from "../ui/use-more.tsx";
import { TaskLink, useTeam, Who } from "./team.tsx";

export function UsageTab(): ReactNode {
  const query = useOne<UsageReport>(`${useTeam().path}/usage`);
  return (
    <Loaded query={query}>
      {({ total, budget, sessions, tasks, models }) =>
        total.calls ? (
          <>
            <dl className="figures">
              <Figure name="Cost" value={costOf(total)} share={budget.usd && total.known_cost_usd / budget.usd}>
                {budget.usd ? `Budget: ${dollars(budget.usd)}` : "No budget"}
              </Figure>
              <Figure
                name="Model calls"
                value={total.calls.toLocaleString("en")}
                share={budget.calls && total.calls / budget.calls}
              >
                {budget.calls ? `Limit: ${budget.calls.toLocaleString("en")}` : "No limit"}
              </Figure>
              <Figure
                name="Tokens"
                value={short(tokensOf(total))}
                share={budget.tokens && tokensOf(total) / budget.tokens}
              >
                {short(inputOf(total))} in, {short(total.output_tokens)} out
                {budget.tokens && `. Limit: ${short(budget.tokens)}`}
              </Figure>
              <Figure name="Cache share" value={cacheShareOf(total)}>
                Of all input tokens
              </Figure>
            </dl>
            {total.cost_usd === null && (
              <Callout tone="neutral">
                Some calls have no known price, so the cost leaves them out. Prices go under <code>models</code> in the
                server's settings.
              </Callout>
            )}
            <Breakdown
              by="Member"
              total={total}
              rows={sessions}
              keyOf={(row) => row.session_id}
              nameOf={(row) => <Who id={row.session_id} />}
            />
            <Breakdown
              by="Task"
              total={total}
              rows={tasks}
              keyOf={(row) => row.task_id}
              nameOf={(row) => (
                <span className="clipped">
                  <TaskLink id={row.task_id} /> {row.title}
                </span>
              )}
            />
            <Breakdown
              by="Model"
              total={total}
              rows={models}
              keyOf={(row) => row.model}
              nameOf={(row) => <span className="clipped">{row.model}</span>}
            />
          </>
        ) : (
          <Empty icon={Coins} title="Nothing spent yet">
            Usage appears with the first model call.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Figure({
  name,
  value,
  share,
  children,
}: {
  name: string;
  value: string;
  share?: number;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="card padded">
      <dt>{name}</dt>
      <dd>
        <b>{value}</b>
        <small>{children}</small>
        {share !== undefined && (
          <progress
            className={share >= 0.9 ? "attention" : "active"}
            value={share}
            aria-label={`${name}, as a share of the limit`}
          />
        )}
      </dd>
    </div>
  );
}

interface BreakdownProps<Row> {
  by: string;
  total: Usage;
  rows: Row[];
  keyOf(row: Row): string;
  nameOf(row: Row): ReactNode;
}

function Breakdown<Row extends Usage>({ by, total, rows, keyOf, nameOf }: BreakdownProps<Row>): ReactNode {
  const weigh = total.cost_usd ? (usage: Usage) => usage.known_cost_usd : tokensOf;
  const [shown, more] = useMore(
    rows.toSorted((a, b) => weigh(b) - weigh(a)),
    12,
  );
  const title = `By ${by.toLowerCase()}`;
  if (!rows.length) return null;
  return (
    <section className="breakdown stack tight">
      <h2>{title}</h2>
      <Table
        label={title}
        rows={shown}
        keyOf={keyOf}
        columns={[
          { title: by, className: "main", cell: nameOf },
          {
            title: "Share",
            className: "extra",
            cell: (row) => (
              <progress className="active" value={weigh(row)} max={weigh(total) || 1} aria-label="Share of the total" />
            ),
          },
          { title: "Calls", className: "number", cell: ({ calls }) => calls },
          { title: "Input", className: "number extra", cell: (row) => short(inputOf(row)) },
          { title: "Output", className: "number extra", cell: (row) => short(row.output_tokens) },
          { title: "Cached", className: "number extra", cell: cacheShareOf },
          { title: "Cost", className: "number", cell: (row) => <b>{costOf(row)}</b> },
        ]}
      />
      {more}
    </section>
  );
}

function inputOf(usage: Usage): number {
  return usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens;
}

function tokensOf(usage: Usage): number {
  return inputOf(usage) + usage.output_tokens;
}

function cacheShareOf(usage: Usage): string {
  return `${Math.round((100 * usage.cache_read_tokens) / (inputOf(usage) || 1))}%`;
}
